package capture

import (
	"errors"
	"sync"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Scratch is the room for the large tables of an analysis: memory while that lasts, and then unlinked files.
// Go's collector never sees them, so what is released is free at once. It is safe for concurrent use.
type Scratch struct {
	// memory returns how much of it all tables may take together.
	memory  func() target.Size
	tempDir string

	lock  sync.Mutex
	inUse target.Size
	taken map[*byte]table
}

type table struct {
	data []byte
	// memory is 0 for one in a file.
	memory target.Size
}

// NewScratch makes room for the tables of a plan. The copy is in a store, or with nil is a file that is mapped.
func NewScratch(plan Plan, store *Store) *Scratch {
	return &Scratch{tempDir: plan.TempDir, taken: map[*byte]table{}, memory: sync.OnceValue(func() target.Size {
		if store != nil {
			return store.room - min(store.room, store.memoryFor(max(plan.Copy, store.plan.Copy), store.plan.Recorded))
		}
		free, _ := procfs.FreeMemory()
		if own, err := procfs.OwnFootprint(); err == nil {
			free = min(free, own.DataLeft)
		}
		return clearRoom(free) - min(clearRoom(free), plan.besides(plan.Copy, plan.Recorded))
	})}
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
