package gc

import (
	"github.com/jsa-tools/jsa/vmstructs"
)

type epsilon struct {
	plainReferences
	epsilonEntries
}

type epsilonEntries struct {
	Heap     collectedHeap
	TheSpace vmstructs.Field `vm:"EpsilonHeap::_space" kind:"pointer"`
	Space    contiguousSpace
}

func (e *epsilon) spans(r *vmstructs.Reader) []span {
	return []span{{Range: e.Space.used(r, r.Pointer(r.StaticPointer(e.Heap.Instance), e.TheSpace)), fresh: true}}
}
