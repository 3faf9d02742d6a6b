package collections

import (
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// inFields reads a collection that has a field for each element.
func inFields(names ...string) func(*walk, object) {
	return func(w *walk, o object) {
		w.Length = len(names)
		for _, name := range names {
			w.element(w.address(o, name))
		}
	}
}

func oneEntry(key, value string) func(*walk, object) {
	return func(w *walk, o object) {
		w.Length = 1
		w.entry(w.address(o, key), w.address(o, value))
	}
}

// oneOrTwo reads List12 and Set12. A missing second element is null on JDK 11, and later a
// plain Object that is kept for the purpose.
func (w *walk) oneOrTwo(o object) {
	if second := w.ref(o, "e1"); second.IsNull() || second.Class.Super == nil && second.Address == w.absentElement() {
		inFields("e0")(w, o)
	} else {
		inFields("e0", "e1")(w, o)
	}
}

func (w *walk) absentElement() target.Address {
	if w.absent == nil {
		// JDK 11 has no such field.
		empty := w.heap.BootStatic(util+"ImmutableCollections", "EMPTY")
		if w.absent = &empty.Address; !errors.Is(empty.Err(), heap.ErrNoSuch) {
			w.fail(empty.Err())
		}
	}
	return *w.absent
}
