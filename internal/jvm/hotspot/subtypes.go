package hotspot

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// IsAbstract reports whether the class is an interface or abstract, and so has no instances of its own.
func (c *Class) IsAbstract() bool { return c.Access&(AccessInterface|AccessAbstract) != 0 }

// pointerArray is the Array<T*> in which a class lists its supertypes or methods.
type pointerArray struct {
	Length vmstructs.Field `vm:"Array<Klass*>::_length|Array<int>::_length" kind:"integer"`
	Data   vmstructs.Field `vm:"Array<Klass*>::_data[0]" kind:"pointer"`
}

func (e pointerArray) read(r *vmstructs.Reader, array target.Address, what string) []uint64 {
	const mostInClassFile = 1 << 16
	// A class that is still being loaded has none yet.
	if array == 0 {
		return nil
	}
	return r.Words(e.Data.In(array), r.Limit(what, r.IntAt(e.Length.In(array), 4), mostInClassFile))
}

type supertypeEntries struct {
	Array pointerArray
	// Secondary lists every interface, inherited ones too, and for an array class the arrays of its element's interfaces.
	Secondary vmstructs.Field `vm:"Klass::_secondary_supers" kind:"pointer"`
}

// TouchSupertypes reads all that Subtypes could need of some classes.
func (vm *VM) TouchSupertypes(classes []*Class) error {
	r := vm.Reader()
	e := bind[supertypeEntries](vm, r)
	for _, c := range classes {
		e.of(r, c)
	}
	return r.Err()
}

func (e supertypeEntries) of(r *vmstructs.Reader, c *Class) []uint64 {
	return e.Array.read(r, r.Pointer(c.Address, e.Secondary), "supertypes")
}

// Subtypes returns the set of the loaded classes whose instances are instances of one of the given ones, but are not among them.
func (vm *VM) Subtypes(of []*Class) (map[*Class]bool, error) {
	classes, err := vm.Classes()
	if err != nil {
		return nil, err
	}
	given, indirect := map[target.Address]bool{}, false
	for _, c := range of {
		given[c.Address], indirect = true, indirect || c.Access&AccessInterface != 0 || c.Element == Reference
	}
	var e supertypeEntries
	r := vm.Reader()
	if indirect {
		e = bind[supertypeEntries](vm, r)
	}
	subtypes := map[*Class]bool{}
	for _, c := range classes {
		found := false
		for super := c.Super; super != nil && !found; super = super.Super {
			found = given[super.Address]
		}
		if indirect && !found {
			found = slices.ContainsFunc(e.of(r, c), func(a uint64) bool { return given[target.Address(a)] })
		}
		if found && !given[c.Address] {
			subtypes[c] = true
		}
	}
	return subtypes, r.Err()
}
