package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// klass is a class as one view of the JVM has read it. It is the heap.Members of its own Class.
type klass struct {
	heap.Class
	vm     *VM
	fields []heap.Field
	// ahead is set if the members were read before the stop.
	ahead *gathered
	// listing is the last call of Classes that listed this class.
	listing int
}

func (vm *VM) newClass(address target.Address) *heap.Class {
	k := &klass{vm: vm}
	k.Address, k.Members = address, k
	return &k.Class
}

func klassOf(c *heap.Class) *klass { return c.Members.(*klass) }

// pointerArray is the Array<T*> in which a class lists its supertypes or methods.
type pointerArray struct {
	Length vmstructs.Field `vm:"Array<Klass*>::_length|Array<int>::_length" kind:"integer"`
	Data   vmstructs.Field `vm:"Array<Klass*>::_data[0]" kind:"pointer"`
}

func (e pointerArray) read(r *vmstructs.Reader, array target.Address, what string) (pointers []target.Address) {
	// The JVM adds methods to the 65,535 that a class file can have.
	const most = 1 << 17
	// A class that is still being loaded has none yet.
	if array == 0 {
		return nil
	}
	for _, word := range r.Words(e.Data.In(array), r.Limit(what, r.IntAt(e.Length.In(array), 4), most)) {
		pointers = append(pointers, target.Address(word))
	}
	return pointers
}

type supertypeEntries struct {
	Array     pointerArray
	Secondary vmstructs.Field `vm:"Klass::_secondary_supers" kind:"pointer"`
}

// Interfaces implements heap.Members.
func (k *klass) Interfaces() ([]target.Address, error) {
	if k.ahead != nil {
		return k.ahead.interfaces, nil
	}
	r := k.vm.Reader()
	e := k.vm.supertypes(r)
	return e.Array.read(r, r.Pointer(k.Address, e.Secondary), "supertypes"), r.Err()
}

type declaredEntries struct {
	Array   pointerArray
	Methods vmstructs.Field `vm:"InstanceKlass::_methods" kind:"pointer"`
}

// methodsOf returns the addresses of the Methods that a class declares.
func (vm *VM) methodsOf(r *vmstructs.Reader, c *heap.Class) []target.Address {
	if c.IsArray() {
		return nil
	}
	e := vm.declared(r)
	return e.Array.read(r, r.Pointer(c.Address, e.Methods), "methods")
}

// Methods implements heap.Members.
func (k *klass) Methods() ([]heap.Method, error) {
	if k.ahead != nil && k.ahead.methods != nil {
		return k.ahead.methods, nil
	}
	r := k.vm.Reader()
	addresses := k.vm.methodsOf(r, &k.Class)
	methods := make([]heap.Method, len(addresses))
	for i, a := range addresses {
		m, err := k.vm.MethodAt(a)
		if err != nil {
			return nil, err
		}
		methods[i] = heap.Method{Name: m.Name, Signature: m.Signature, Access: m.Access}
	}
	return methods, r.Err()
}
