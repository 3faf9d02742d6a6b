package hotspot

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// gathered is all that can be asked of a class's members.
type gathered struct {
	fields     []heap.Field
	references []uint32
	interfaces []target.Address
	// methods is nil where they are not wanted.
	methods []heap.Method
}

// classKey tells a class from one that was loaded at its address after it was freed.
type classKey struct {
	address, loader target.Address
	name            string
	size            target.Size
}

func keyOf(c *heap.Class) classKey { return classKey{c.Address, c.LoaderData, c.Name, c.InstanceSize} }

// ReadAhead is the members of the classes that were loaded before a stop, where reading them would double
// a small heap's pause. Those of a loaded class never change.
type ReadAhead struct {
	classes      map[classKey]*gathered
	wantsMethods func(*heap.Class) bool
}

// ReadAhead reads a JVM that may be running. Whatever fails there is left to Gather.
// Methods are many, so they are read only for the classes that wantsMethods picks.
func (vm *VM) ReadAhead(wantsMethods func(*heap.Class) bool) ReadAhead {
	loaded, _ := vm.LoadedKlasses()
	ahead := ReadAhead{make(map[classKey]*gathered, len(loaded)), wantsMethods}
	// A page that the listing has cached may be older than a class that was loaded meanwhile, and lack its members.
	vm = vm.On(vm.Target)
	for _, address := range slices.Sorted(maps.Keys(loaded)) {
		c, err := vm.ClassAt(address)
		if err != nil {
			continue
		}
		// A flat field names its class, which belongs to one view.
		if g, err := ahead.read(c); err == nil && !slices.ContainsFunc(g.fields, func(f heap.Field) bool { return f.Flat != nil }) {
			ahead.classes[keyOf(c)] = g
		}
	}
	return ahead
}

func (ahead ReadAhead) read(c *heap.Class) (*gathered, error) {
	var g gathered
	var errs [4]error
	g.fields, errs[0] = c.Fields()
	g.references, errs[1] = c.References()
	g.interfaces, errs[2] = c.Interfaces()
	if ahead.wantsMethods(c) {
		g.methods, errs[3] = c.Methods()
	}
	return &g, cmp.Or(errs[:]...)
}

// Gather gives the classes of a stopped JVM their members, so that a capture can be asked about them after the release.
func (ahead ReadAhead) Gather(classes []*heap.Class) error {
	for _, c := range classes {
		k := klassOf(c)
		if k.ahead = ahead.classes[keyOf(c)]; k.ahead != nil {
			continue
		}
		// The capture keeps the pages that this reads. An entry that the JVM lacks fails only what needs it.
		if _, err := ahead.read(c); err != nil && !errors.Is(err, target.ErrUnsupported) {
			return err
		}
	}
	return nil
}
