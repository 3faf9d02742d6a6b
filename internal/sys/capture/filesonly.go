//go:build !linux || filesonly

package capture

import (
	"github.com/edsrzf/mmap-go"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Reserve finds room for a plan, or refuses with ErrNoRoom. The system pages out what of the copy does not fit in memory.
func Reserve(plan Plan) (*Store, error) {
	memory, _ := procfs.FreeMemory()
	if besides := plan.besides(plan.Copy, plan.Recorded); besides > memory {
		return nil, target.Errorf(ErrNoRoom, "the analysis needs %d MB of memory, and this machine has %d MB", besides>>20, memory>>20)
	}
	data, err := mmap.MapRegion(nil, int(plan.withGrowth()), mmap.RDWR, mmap.ANON, 0)
	if err != nil {
		return nil, target.Errorf(ErrNoRoom, "cannot map %d MB for a copy of the heap: %w", plan.Copy>>20, err)
	}
	return &Store{data: data, plan: plan, room: procfs.Unlimited}, nil
}

// Close frees the room. No capture in it may be used afterwards.
func (s *Store) Close() error { return unmap(s.data) }

func (s *Scratch) newTable(size target.Size) (table, error) {
	data, err := mmap.MapRegion(nil, int(size), mmap.RDWR, mmap.ANON, 0)
	if err != nil {
		return table{}, target.Errorf(ErrNoRoom, "cannot map %d MB for the analysis: %w", size>>20, err)
	}
	return table{data, size}, nil
}

func unmap(data []byte) error { return (*mmap.MMap)(&data).Unmap() }
