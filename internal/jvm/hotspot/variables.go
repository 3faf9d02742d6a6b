package hotspot

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type variableEntries struct {
	MaxLocals     vmstructs.Field    `vm:"ConstMethod::_max_locals" kind:"integer"`
	HasVariables  vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_localvariable_table|ConstMethod::_has_localvariable_table"`
	HasHandlers   vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_exception_table|ConstMethod::_has_exception_table"`
	HasThrows     vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_checked_exceptions|ConstMethod::_has_checked_exceptions"`
	HasParameters vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_method_parameters|ConstMethod::_has_method_parameters"`
	HasGeneric    vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_generic_signature|ConstMethod::_has_generic_signature"`
	// Each kind of annotations takes a pointer.
	OnMethod     vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_method_annotations|ConstMethod::_has_method_annotations"`
	OnParameters vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_parameter_annotations|ConstMethod::_has_parameter_annotations"`
	OnTypes      vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_type_annotations|ConstMethod::_has_type_annotations"`
	OnDefault    vmstructs.Constant `vm:"ConstMethodFlags::_misc_has_default_annotations|ConstMethod::_has_default_annotations"`
}

// The rows of a ConstMethod's tables.
type (
	parameterRow struct{ Name, Flags uint16 }
	throwsRow    struct{ Class uint16 }
	handlerRow   struct{ Start, End, Handler, Class uint16 }
	variableRow  struct{ Start, Length, Name, Type, Generic, Slot uint16 }
)

// variable is a slot that is in use at some place in a method.
type variable struct {
	name     string
	slot     int
	declared heap.Descriptor
	// unnamed is set for what only the bytecode shows. untyped is set where that does not bear out the declared type.
	unnamed, untyped bool
}

// methodVariables is what a method's class file says of its variables.
type methodVariables struct {
	arguments []variable
	rows      []variableRow
	slots     int
	flow      *flow
	symbol    func(r *vmstructs.Reader, index uint16) string
}

// tableBefore reads a table that ends with its count, and moves end to its start.
func tableBefore[Row parameterRow | throwsRow | handlerRow | variableRow](r *vmstructs.Reader, end *target.Address, present bool) []Row {
	const countSize = 2
	if !present {
		return nil
	}
	rows := make([]Row, r.UintAt(*end-countSize, countSize))
	size := binary.Size(rows)
	*end -= target.Address(countSize + size)
	if _, err := binary.Decode(r.Bytes(*end, target.Size(size)), binary.LittleEndian, rows); err != nil {
		return nil
	}
	return rows
}

// methodTables lie backwards from the end of a ConstMethod.
type methodTables struct {
	parameters []parameterRow
	handlers   []handlerRow
	variables  []variableRow
}

func (vm *VM) readTables(r *vmstructs.Reader, e *variableEntries, m *Method) (t methodTables) {
	me := vm.method(r)
	constant := r.Pointer(m.Address, me.Constant)
	flags := r.Int(constant, me.Flags)
	has := func(flag vmstructs.Constant) bool { return flags&flag.Value != 0 }
	end := wordAt(constant, int(r.Uint(constant, me.Words)))
	for _, annotations := range []vmstructs.Constant{e.OnMethod, e.OnParameters, e.OnTypes, e.OnDefault} {
		if has(annotations) {
			end = wordAt(end, -1)
		}
	}
	if has(e.HasGeneric) {
		end -= 2
	}
	t.parameters = tableBefore[parameterRow](r, &end, has(e.HasParameters))
	tableBefore[throwsRow](r, &end, has(e.HasThrows))
	t.handlers = tableBefore[handlerRow](r, &end, has(e.HasHandlers))
	t.variables = tableBefore[variableRow](r, &end, has(e.HasVariables))
	if end < m.Bytecode.End {
		r.Corruptf("the tables of the method at %v overlap its code", m.Address)
	}
	return t
}

func (vm *VM) readVariables(r *vmstructs.Reader, e *variableEntries, m *Method) *methodVariables {
	k, me, tables := vm.klass(r), vm.method(r), vm.readTables(r, e, m)
	constant := r.Pointer(m.Address, me.Constant)
	pool := r.Pointer(constant, me.Pool)
	v := &methodVariables{rows: tables.variables, slots: int(r.Uint(constant, e.MaxLocals))}
	v.symbol = func(r *vmstructs.Reader, index uint16) string { return vm.poolSymbol(r, k, me, pool, uint64(index)) }

	slot := 0
	if m.Access&heap.AccessStatic == 0 {
		v.arguments, slot = []variable{{name: "this", declared: heap.Descriptor("L" + m.Class.Name + ";")}}, 1
	}
	types := parameterTypes(m.Signature)
	for i, declared := range types {
		name := ""
		if len(tables.parameters) == len(types) {
			name = v.symbol(r, tables.parameters[i].Name)
		}
		v.arguments = append(v.arguments, variable{name: cmp.Or(name, "arg"+strconv.Itoa(i)), slot: slot, declared: declared})
		slot += slotsOf(declared.Basic())
	}
	v.flow = newFlow(r.Bytes(m.Bytecode.Start, m.Bytecode.Size()), tables.handlers, v.arguments)
	return v
}

func parameterTypes(signature string) (types []heap.Descriptor) {
	for rest := signature[1:]; rest != "" && rest[0] != ')'; {
		element := strings.TrimLeft(rest, "[")
		length := len(rest) - len(element) + 1
		if strings.HasPrefix(element, "L") {
			length += max(strings.IndexByte(element, ';'), 0)
		}
		length = min(length, len(rest))
		types, rest = append(types, heap.Descriptor(rest[:length])), rest[length:]
	}
	return types
}

// slotsOf counts the slots that a value takes. A long or a double lies in the second of its two.
func slotsOf(t heap.BasicType) int {
	if t == heap.Long || t == heap.Double {
		return 2
	}
	return 1
}

// at lists the variables that are in scope at a bytecode index, by slot.
func (v *methodVariables) at(r *vmstructs.Reader, bci int) (all []variable) {
	taken := map[int]bool{}
	add := func(found variable) {
		if !taken[found.slot] {
			found.untyped = v.flow.typeAt(bci, found.slot) != computational(found.declared.Basic())
			all, taken[found.slot] = append(all, found), true
		}
	}
	for _, row := range v.rows {
		if int(row.Start) <= bci && bci < int(row.Start)+int(row.Length) && int(row.Slot) < v.slots {
			add(variable{name: v.symbol(r, row.Name), slot: int(row.Slot), declared: heap.Descriptor(v.symbol(r, row.Type))})
		}
	}
	for _, argument := range v.arguments {
		// Other compilers than javac use an argument's slot again.
		if t := v.flow.typeAt(bci, argument.slot); t == 0 || t == computational(argument.declared.Basic()) {
			add(argument)
		}
	}
	for slot := 0; v.rows == nil && slot < v.slots; slot++ {
		if t := v.flow.typeAt(bci, slot); t != 0 {
			declared := heap.Descriptor(t)
			if t == heap.Reference {
				declared = heap.AnyObject
			}
			add(variable{name: "local" + strconv.Itoa(slot), slot: slot, declared: declared, unnamed: true})
		}
	}
	slices.SortFunc(all, func(a, b variable) int { return a.slot - b.slot })
	return all
}
