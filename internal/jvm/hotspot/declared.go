package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// AccessBridge marks a method that a compiler wrote to call another.
const AccessBridge Access = 0x0040

type declaredEntries struct {
	Array   pointerArray
	Methods vmstructs.Field `vm:"InstanceKlass::_methods" kind:"pointer"`
}

// Methods lists the methods that the class itself declares.
func (vm *VM) Methods(c *Class) ([]*Method, error) {
	if c.IsArray() {
		return nil, nil
	}
	r := vm.Reader()
	e := bind[declaredEntries](vm, r)
	addresses := e.Array.read(r, r.Pointer(c.Address, e.Methods), "methods")
	methods := make([]*Method, len(addresses))
	for i, a := range addresses {
		var err error
		if methods[i], err = vm.MethodAt(target.Address(a)); err != nil {
			return nil, err
		}
	}
	return methods, r.Err()
}
