package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// maxClasses bounds the class tree. The largest applications load some hundred thousand.
const maxClasses = 1 << 22

// Classes lists the loaded classes, arrays included.
func (vm *VM) Classes() ([]*Class, error) {
	vm.classes.Lock()
	defer vm.classes.Unlock()
	var classes []*Class
	_, err := vm.walkClassTree(func(r *vmstructs.Reader, e *klassEntries, klass target.Address) {
		// JDK 7 has a nameless class for the JVM's own arrays.
		if r.Pointer(klass.Add(e.Header), e.Name) != 0 {
			classes = append(classes, vm.class(r, e, klass, 0))
		}
	})
	if err != nil {
		return nil, err
	}
	return classes, nil
}

// LoadedKlasses returns the set of the loaded classes' addresses, in less time than Classes takes.
func (vm *VM) LoadedKlasses() (map[target.Address]bool, error) {
	return vm.walkClassTree(func(*vmstructs.Reader, *klassEntries, target.Address) {})
}

// walkClassTree follows the subclass links from Object. Unlike the loaders' lists, they are
// exported by every release, and hold no leftover copies of redefined classes.
func (vm *VM) walkClassTree(visit func(*vmstructs.Reader, *klassEntries, target.Address)) (map[target.Address]bool, error) {
	e, err := vm.klass()
	if err != nil {
		return nil, err
	}
	r := vm.Reader()
	seen := map[target.Address]bool{0: true}
	for pending := []target.Address{r.StaticPointer(e.Object)}; len(pending) > 0 && r.Err() == nil; {
		klass := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if seen[klass] {
			continue
		}
		seen[klass] = true
		r.Limit("classes", int64(len(seen)), maxClasses)
		visit(r, e, klass)
		members, arrays := klass.Add(e.Header), e.Arrays
		if r.Int(members, e.Layout) < 0 {
			arrays = e.HigherDimension
		}
		pending = append(pending, r.Pointer(members, e.NextSibling), r.Pointer(members, e.Subclass), r.Pointer(members, arrays))
	}
	delete(seen, 0)
	return seen, r.Err()
}
