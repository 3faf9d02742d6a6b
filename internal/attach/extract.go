package attach

import (
	"context"
	"errors"

	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// Extract lets use read the one range of memory that find names, in the heap or outside it. A JVM that runs is stopped only
// while find runs and the range is copied. For a large one there is a short stop before, which learns how much room to reserve.
func (s *Session) Extract(ctx context.Context, find func(*HeapView) (target.Range, error), use func(target.Memory) error) error {
	if !s.IsLive() {
		_, err := HoldHeap(ctx, s, Objects, func(v *HeapView) (none struct{}, err error) {
			if _, err = find(v); err == nil {
				err = use(v.Heap.Memory())
			}
			return none, err
		})
		return err
	}
	const usualSize = 4 << 20
	var copied *capture.Capture
	job := CopyJob{Need: Objects, Size: usualSize, Analyse: func(*View) error { return use(copied) }}
	sized := false
	job.Gather = func(v *View) ([]target.Range, error) {
		// The search for an address may read much, and none of that is needed again.
		copied = v.VM.Target.(*capture.Capture)
		v.Through(copied.Source())
		r, err := find(&v.HeapView)
		if err == nil && !sized && r.Size() > job.Size {
			job.Size, err = r.Size(), errLarge
		}
		return []target.Range{r}, err
	}
	defer s.ShareLimit()()
	err := s.Copy(ctx, job)
	if sized = errors.Is(err, errLarge); sized {
		return s.Copy(ctx, job)
	}
	return err
}

// errLarge ends a stop in which the copy would go to pages that are not yet there, and so take several times as long.
var errLarge = errors.New("more room must be reserved")
