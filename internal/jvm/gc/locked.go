package gc

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Locked returns the object that a frame's monitor names. Under ZGC a word on a stack does not
// always tell whether its object has moved; the reading that leads to a locked object is then the right one.
func (src *Source) Locked(m hotspot.FrameMonitor) heap.Object {
	if m.Word == 0 {
		return heap.Object{}
	}
	c, err := src.collector()
	if err != nil {
		return heap.Failed(err)
	}
	best := heap.Failed(target.Errorf(target.ErrCorrupt, "a frame's monitor, %#x, names no object", m.Word))
	guesses := c.guess(m.Word, nil)
	// The old copy in a page that has been freed still looks locked.
	if z, ok := c.(*generationalZGC); ok && len(guesses) > 1 {
		if kept := slices.DeleteFunc(slices.Clone(guesses), z.isFree); len(kept) > 0 {
			guesses = kept
		}
	}
	for _, a := range guesses {
		if o := src.Heap.At(a); o.Err() == nil {
			if best = o; len(guesses) == 1 {
				break
			}
			if mark, err := o.Mark(); err == nil && mark.Lock != heap.Unlocked {
				break
			}
		}
	}
	return best
}
