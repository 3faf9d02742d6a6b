package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// MethodOf returns the method that a blob is the compiled form of.
func (c *CodeCache) MethodOf(b Blob) (*Method, error) {
	r := c.vm.Reader()
	method := r.Pointer(b.Address, bind[struct {
		Method vmstructs.Field `vm:"nmethod::_method" kind:"pointer"`
	}](c.vm, r).Method)
	if r.Err() != nil {
		return nil, r.Err()
	}
	return c.vm.MethodAt(method)
}

type codeletEntries struct {
	Queue       vmstructs.Static `vm:"AbstractInterpreter::_code" kind:"pointer"`
	Buffer      vmstructs.Field  `vm:"StubQueue::_stub_buffer" kind:"pointer"`
	Count       vmstructs.Field  `vm:"StubQueue::_number_of_stubs" kind:"integer"`
	Size        vmstructs.Field  `vm:"InterpreterCodelet::_size" kind:"integer"`
	Description vmstructs.Field  `vm:"InterpreterCodelet::_description" kind:"pointer"`
}

// CodeletAt returns the piece of the interpreter that holds an address, such as the code of one bytecode.
// Its address is 0 if there is none.
func (c *CodeCache) CodeletAt(a target.Address) (Blob, error) {
	const maxCodelets = 1 << 12
	r := c.vm.Reader()
	e := bind[codeletEntries](c.vm, r)
	queue := r.StaticPointer(e.Queue)
	at := r.Pointer(queue, e.Buffer)
	for range r.Limit("codelets", r.Int(queue, e.Count), maxCodelets) {
		size := target.Size(r.Uint(at, e.Size))
		if a.Sub(at) < size {
			return Blob{Address: at, Size: size, Name: r.CString(r.Pointer(at, e.Description))}, r.Err()
		}
		at = at.Add(size)
	}
	return Blob{}, r.Err()
}

type metadataEntries struct {
	InstanceKlass target.Size     `vm:"InstanceKlass"`
	ArrayKlass    target.Size     `vm:"ObjArrayKlass"`
	Method        target.Size     `vm:"Method"`
	VirtualWords  vmstructs.Field `vm:"InstanceKlass::_vtable_len" kind:"integer"`
	ItableWords   vmstructs.Field `vm:"InstanceKlass::_itable_len" kind:"integer"`
}

// MetadataAt returns the class whose Klass holds an address, or else the method whose Method or
// bytecode does. Both are nil for any other address. It reads the method list of every class.
func (vm *VM) MetadataAt(a target.Address) (*heap.Class, *Method, error) {
	const maxMethods = 1 << 26
	classes, err := vm.Classes()
	r := vm.Reader()
	r.Fail(err)
	e := bind[metadataEntries](vm, r)
	var nearest *heap.Class
	for _, c := range classes {
		if c.Address <= a && (nearest == nil || c.Address > nearest.Address) {
			nearest = c
		}
	}
	if nearest != nil {
		size := e.ArrayKlass
		if !nearest.IsArray() {
			size = e.InstanceKlass + target.Size(r.Uint(nearest.Address, e.VirtualWords)+r.Uint(nearest.Address, e.ItableWords))*vm.Format.AddressSize
		}
		if a.Sub(nearest.Address) < size {
			return nearest, nil, r.Err()
		}
	}
	// Outside the CDS archive a method's bytecode is allocated just before its Method.
	var next target.Address
	seen := 0
	for _, c := range classes {
		methods := vm.methodsOf(r, c)
		seen = r.Limit("methods", int64(seen+len(methods)), maxMethods)
		for _, method := range methods {
			switch {
			case a.Sub(method) < e.Method:
				m, err := vm.MethodAt(method)
				return nil, m, err
			case method > a && (next == 0 || method < next):
				next = method
			}
		}
	}
	if m, err := vm.MethodAt(next); err == nil && m.Bytecode.Contains(a) {
		return nil, m, nil
	}
	return nil, nil, r.Err()
}
