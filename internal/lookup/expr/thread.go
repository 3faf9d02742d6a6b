package expr

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Threads has the Thread objects of each name.
type Threads map[string][]target.Address

// ThreadsOf leaves out a thread whose name cannot be read.
func ThreadsOf(h *heap.Heap) (Threads, error) {
	objects, err := h.Threads()
	threads := Threads{}
	for _, o := range objects {
		if name, err := o.ThreadName(); err == nil {
			threads[name] = append(threads[name], o.Address)
		}
	}
	return threads, err
}

// Expr names a thread, with its address if the name alone does not tell it.
func (t Threads) Expr(name string, thread target.Address) Expr {
	if len(t[name]) == 1 && t[name][0] == thread {
		return Expr{Thread: name, HasThread: true}
	}
	return Expr{Thread: name, HasThread: true, Address: thread, HasAddress: true}
}

func findThread(h *heap.Heap, name string) heap.Object {
	threads, err := ThreadsOf(h)
	switch found := threads[name]; {
	case err != nil:
		return heap.Failed(err)
	case len(found) == 0:
		return heap.Failed(noSuch("no platform thread is called %s%s", Quote(name), threads.nearest(name)))
	case len(found) > 1:
		var choices []string
		for _, a := range found[:min(len(found), maxChoices)] {
			choices = append(choices, threads.Expr(name, a).String())
		}
		return heap.Failed(target.Errorf(heap.ErrAmbiguous, "%d threads are called %s: give one such as %s", len(found), Quote(name), strings.Join(choices, " or ")))
	default:
		return h.At(found[0])
	}
}

func (t Threads) nearest(name string) string {
	const maxCompared = 100
	distance := func(other string) int {
		return levenshtein.ComputeDistance(name[:min(len(name), maxCompared)], other[:min(len(other), maxCompared)])
	}
	if len(t) == 0 {
		return ""
	}
	best := slices.MinFunc(slices.Collect(maps.Keys(t)), func(a, b string) int { return cmp.Or(distance(a)-distance(b), cmp.Compare(a, b)) })
	if distance(best) > len(name)/2 {
		return ""
	}
	return ": did you mean " + Quote(best) + "?"
}
