package capture

import (
	"errors"
	"runtime/debug"
	"sync"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Scratch is the room for the large tables of an analysis: memory while that lasts, and then unlinked files.
// Go's collector never sees them, so what is released is free at once. It is safe for concurrent use.
type Scratch struct {
	plan Plan
	// planned returns how much memory all tables may ever take together, and spare how much more there is for them now.
	planned, spare func() target.Size

	lock sync.Mutex
	// memory is like planned, for the analysis that is under way.
	memory func() target.Size
	inUse  target.Size
	taken  map[*byte]table
}

type table struct {
	data []byte
	// memory is 0 for one in a file.
	memory target.Size
}

// NewScratch makes room for the tables of a plan. The copy is in a store, or with nil is a file that is mapped.
func NewScratch(plan Plan, store *Store) *Scratch {
	s := &Scratch{plan: plan, spare: plan.spare, taken: map[*byte]table{}}
	s.planned = sync.OnceValue(func() target.Size {
		if store == nil {
			return s.spare()
		}
		return store.room - min(store.room, store.memoryFor(max(plan.Copy, store.plan.Copy), store.plan.Recorded))
	})
	s.memory = s.planned
	return s
}

func (p Plan) spare() target.Size {
	free, _ := procfs.FreeMemory()
	if own, err := procfs.OwnFootprint(); err == nil {
		free = min(free, own.DataLeft)
	}
	return clearRoom(free) - min(clearRoom(free), p.besides(p.Copy, p.Recorded))
}

// Renew begins another analysis of the copy, for which it measures memory anew: the JVM may have grown for hours since the plan.
// perByte is what that analysis takes beyond the plan's AnalysisPerByte. If there is no room for it, the error is an ErrNoRoom.
func (s *Scratch) Renew(tempDir string, perByte float64) error {
	s.lock.Lock()
	defer s.lock.Unlock()
	extra := target.Size(float64(s.plan.Copy) * perByte)
	all := sync.OnceValue(func() target.Size { return min(s.planned(), s.inUse+s.spare()) })
	s.plan.TempDir, s.memory = tempDir, func() target.Size { return all() - min(all(), extra) }
	if extra <= overhead {
		return nil
	}
	// What an earlier analysis has taken in this way is garbage by now.
	debug.FreeOSMemory()
	if left := all() - min(all(), s.inUse); extra > left {
		return target.Errorf(ErrNoRoom, "the analysis needs %d MB of memory, and only %d MB more can safely be taken here: free some, or run it by itself on a file",
			extra>>20, left>>20)
	}
	return nil
}

// Take returns zeroed bytes, or an ErrNoRoom.
func (s *Scratch) Take(size target.Size) ([]byte, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	t, err := s.newTable(size)
	if err != nil {
		return nil, err
	}
	s.taken[&t.data[0]], s.inUse = t, s.inUse+t.memory
	return t.data, nil
}

// Release gives back what Take has returned.
func (s *Scratch) Release(data []byte) {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.inUse -= s.taken[&data[0]].memory
	delete(s.taken, &data[0])
	_ = unmap(data)
}

// Close gives back all. No table may be used afterwards.
func (s *Scratch) Close() (err error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	for _, t := range s.taken {
		err = errors.Join(err, unmap(t.data))
	}
	clear(s.taken)
	return err
}
