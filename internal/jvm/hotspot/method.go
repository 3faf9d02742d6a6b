package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Method is a Java method. Within one VM, equal methods are equal pointers.
type Method struct {
	Address         target.Address
	Class           *heap.Class
	Name, Signature string
	Access          heap.Access
	// SourceFile is empty if the class file does not name one.
	SourceFile string
	Bytecode   target.Range

	lines []lineEntry
}

type lineEntry struct{ bci, line int }

// The line numbers that StackTraceElement gives where there is none.
const (
	UnknownLine = -1
	NativeLine  = -2
)

// Line returns the source line of a bytecode index.
func (m *Method) Line(bci int) int {
	if m.Access&heap.AccessNative != 0 {
		return NativeLine
	}
	// Compiled code gives -1 for the locking at a method's entry.
	bci = max(bci, 0)
	best := lineEntry{line: UnknownLine}
	for _, entry := range m.lines {
		if entry.bci == bci {
			return entry.line
		}
		if best.bci <= entry.bci && entry.bci < bci {
			best = entry
		}
	}
	return best.line
}

type methodEntries struct {
	Constant   vmstructs.Field    `vm:"Method::_constMethod" kind:"pointer"`
	Access     vmstructs.Field    `vm:"Method::_access_flags" kind:"integer"`
	Header     target.Size        `vm:"ConstMethod"`
	Words      vmstructs.Field    `vm:"ConstMethod::_constMethod_size" kind:"integer"`
	Pool       vmstructs.Field    `vm:"ConstMethod::_constants" kind:"pointer"`
	CodeSize   vmstructs.Field    `vm:"ConstMethod::_code_size" kind:"integer"`
	Flags      vmstructs.Field    `vm:"ConstMethod::_flags._flags|ConstMethod::_flags" kind:"integer"`
	HasLines   vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_linenumber_table|ConstMethod::_has_linenumber_table"`
	Name       vmstructs.Field    `vm:"ConstMethod::_name_index" kind:"integer"`
	Signature  vmstructs.Field    `vm:"ConstMethod::_signature_index" kind:"integer"`
	PoolHeader target.Size        `vm:"ConstantPool"`
	PoolLength vmstructs.Field    `vm:"ConstantPool::_length" kind:"integer"`
	Holder     vmstructs.Field    `vm:"ConstantPool::_pool_holder" kind:"pointer"`
	// The index of the source file's name moved from the class to the pool.
	SourceInPool  vmstructs.Field `vm:"ConstantPool::_source_file_name_index,optional" kind:"integer"`
	SourceInClass vmstructs.Field `vm:"InstanceKlass::_source_file_name_index,optional" kind:"integer"`
}

// MethodAt decodes the Method at an address. A wild pointer is an error.
func (vm *VM) MethodAt(a target.Address) (*Method, error) {
	vm.classes.Lock()
	defer vm.classes.Unlock()
	if m := vm.classes.methods[a]; m != nil {
		return m, nil
	}
	r := vm.Reader()
	k, e := vm.klass(r), vm.method(r)
	constant := r.Pointer(a, e.Constant)
	pool := r.Pointer(constant, e.Pool)
	holder := r.Pointer(pool, e.Holder)
	class := vm.class(r, k, holder, 0)
	symbol := func(index uint64) string { return vm.poolSymbol(r, k, e, pool, index) }
	m := &Method{Address: a, Class: class, Name: symbol(r.Uint(constant, e.Name)), Signature: symbol(r.Uint(constant, e.Signature)), Access: heap.Access(r.Uint(a, e.Access))}
	if e.SourceInPool.Exists() {
		m.SourceFile = symbol(r.Uint(pool, e.SourceInPool))
	} else if e.SourceInClass.Exists() {
		m.SourceFile = symbol(r.Uint(holder, e.SourceInClass))
	}
	m.Bytecode = target.Range{Start: constant.Add(e.Header), End: constant.Add(e.Header + target.Size(r.Uint(constant, e.CodeSize)))}
	const maxTables = 1 << 20
	if r.Uint(constant, e.Flags)&uint64(e.HasLines.Value) != 0 {
		// The line table follows the code, and other tables follow it.
		end := constant.Add(target.Size(r.Uint(constant, e.Words)) * vm.Format.AddressSize)
		m.lines = decodeLines(vm.varints(r.Bytes(m.Bytecode.End, min(end.Sub(m.Bytecode.End), maxTables))))
	}
	if r.Err() == nil && (m.Name == "" || len(m.Signature) == 0 || m.Signature[0] != '(') {
		r.Corruptf("%v is not a method", a)
	}
	if r.Err() != nil {
		return nil, r.Err()
	}
	vm.classes.methods[a] = m
	return m, nil
}

// poolSymbol is empty for the index 0.
func (vm *VM) poolSymbol(r *vmstructs.Reader, k *klassEntries, e *methodEntries, pool target.Address, index uint64) string {
	if index == 0 {
		return ""
	}
	return k.Symbol.text(r, vm.symbols, r.Element(pool.Add(e.PoolHeader), r.Limit("constants", int64(index), int(r.Int(pool, e.PoolLength))-1)))
}

// decodeLines reads a line table. Most entries are one byte: five bits of index step, three of line step.
func decodeLines(stream varints) (lines []lineEntry) {
	const end, long = 0, 0xFF
	var entry lineEntry
	for b := stream.byte(); b != end; b = stream.byte() {
		if b == long {
			entry.bci += int(stream.signed())
			entry.line += int(stream.signed())
		} else {
			entry.bci, entry.line = entry.bci+int(b>>3), entry.line+int(b&7)
		}
		lines = append(lines, entry)
	}
	return lines
}
