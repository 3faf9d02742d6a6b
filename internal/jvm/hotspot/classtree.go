package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// maxClasses bounds the class tree. The largest applications load some hundred thousand.
const maxClasses = 1 << 22

// Classes lists the loaded classes, arrays included.
func (vm *VM) Classes() ([]*heap.Class, error) {
	vm.classes.Lock()
	defer vm.classes.Unlock()
	vm.classes.listings++
	var classes []*heap.Class
	aliases := map[target.Address]bool{}
	err := vm.walkClassTree(func(r *vmstructs.Reader, e *klassEntries, klass target.Address) bool {
		// JDK 7 has a nameless class for the JVM's own arrays.
		if r.Pointer(klass.Add(e.Header), e.Name) == 0 {
			return true
		}
		c := vm.class(r, e, klass, 0)
		if c != nil && c.Address != klass {
			isNew := !aliases[klass]
			aliases[klass] = true
			return isNew
		}
		if c == nil || klassOf(c).listing == vm.classes.listings {
			return false
		}
		klassOf(c).listing, classes = vm.classes.listings, append(classes, c)
		return true
	})
	if err != nil {
		return nil, err
	}
	return classes, nil
}

// LoadedKlasses returns the set of the loaded classes' addresses, in less time than Classes takes.
func (vm *VM) LoadedKlasses() (map[target.Address]bool, error) {
	seen := map[target.Address]bool{}
	err := vm.walkClassTree(func(_ *vmstructs.Reader, _ *klassEntries, klass target.Address) bool {
		before := len(seen)
		seen[klass] = true
		return len(seen) > before
	})
	return seen, err
}

// walkClassTree follows the subclass links from Object. Unlike the loaders' lists, they are
// exported by every release, and hold no leftover copies of redefined classes. An array class
// can be reached in two ways, so visit reports whether the class is new to it.
func (vm *VM) walkClassTree(visit func(*vmstructs.Reader, *klassEntries, target.Address) (isNew bool)) error {
	r := vm.Reader()
	e := vm.klass(r)
	var count int64
	for pending := []target.Address{r.StaticPointer(e.Object)}; len(pending) > 0 && r.Err() == nil; {
		klass := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if klass == 0 {
			continue
		}
		if r.Focus(klass); !visit(r, e, klass) {
			continue
		}
		count++
		r.Limit("classes", count, maxClasses)
		members := klass.Add(e.Header)
		pending = append(pending, r.Pointer(members, e.NextSibling), r.Pointer(members, e.Subclass))
		// JDK 7's nameless class is of neither kind.
		switch layout := r.Int(members, e.Layout); {
		case layout > 0:
			pending = append(pending, r.Pointer(members, e.Arrays))
		case layout < 0:
			pending = append(pending, r.Pointer(members, e.HigherDimension), e.nextRefinement(r, klass))
		}
	}
	return r.Err()
}
