package hotspot

import (
	"slices"
	"sort"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// frameScanner finds the slots of a waiting thread's frames that the collector would treat as
// references. The other slots are not updated when objects move, so they point at whatever
// has been allocated there since, and would keep it alive.
type frameScanner struct {
	*Unwinder
	frameRootEntries
	// firstStackSlot is the register number by which an oop map names the word at the stack pointer.
	firstStackSlot vmRegister
	maps           map[target.Address]oopMap
	locals         map[target.Address][]localSet
}

// oopMap is where a compiled frame holds references during one call.
type oopMap struct {
	references []referencePlace
	// saved gives the stack slot in which a stub keeps each of its caller's registers.
	saved map[vmRegister]vmRegister
}

// vmRegister numbers the machine's registers and, after them, the 4-byte slots of a frame.
type vmRegister uint32

type referencePlace struct {
	register vmRegister
	narrow   bool
}

type frameRootEntries struct {
	Variables   variableEntries
	ConstMethod vmstructs.Field    `vm:"Method::_constMethod" kind:"pointer"`
	Header      target.Size        `vm:"ConstMethod"`
	CodeSize    vmstructs.Field    `vm:"ConstMethod::_code_size" kind:"integer"`
	Parameters  vmstructs.Field    `vm:"ConstMethod::_size_of_parameters" kind:"integer"`
	Maps        vmstructs.Field    `vm:"CodeBlob::_oop_maps" kind:"pointer"`
	Stack0      vmstructs.Static   `vm:"VMRegImpl::stack0" kind:"pointer"`
	Registers   vmstructs.Constant `vm:"ConcreteRegisterImpl::number_of_registers"`
	TypeBits    vmstructs.Constant `vm:"OopMapValue::type_bits"`
	Wide        vmstructs.Constant `vm:"OopMapValue::oop_value"`
	Narrow      vmstructs.Constant `vm:"OopMapValue::narrowoop_value"`
	CalleeSaved vmstructs.Constant `vm:"OopMapValue::callee_saved_value"`
	Derived     vmstructs.Constant `vm:"OopMapValue::derived_oop_value"`
	// From JDK 9 on a set is one block: a header, pairs of a code offset and a map's offset, and the maps.
	Count     vmstructs.Field `vm:"ImmutableOopMapSet::_count|OopMapSet::_om_count" kind:"integer"`
	SetHeader target.Size     `vm:"ImmutableOopMapSet,optional"`
	MapHeader target.Size     `vm:"ImmutableOopMap,optional"`
	Values    vmstructs.Field `vm:"ImmutableOopMap::_count|OopMap::_omv_count" kind:"integer"`
	// JDK 8 has an array of pointers instead.
	Array      vmstructs.Field `vm:"OopMapSet::_om_data,optional" kind:"pointer"`
	CodeOffset vmstructs.Field `vm:"OopMap::_pc_offset,optional" kind:"integer"`
	Data       vmstructs.Field `vm:"OopMap::_omv_data,optional" kind:"pointer"`
}

func (u *Unwinder) frameScanner() (*frameScanner, error) {
	r := u.vm.Reader()
	s := &frameScanner{Unwinder: u, frameRootEntries: bind[frameRootEntries](u.vm, r), maps: map[target.Address]oopMap{}, locals: map[target.Address][]localSet{}}
	// Old releases hold the number itself. Later ones hold a pointer, and round up the number of registers.
	if first := r.StaticUint(s.Stack0); first < 1<<16 {
		s.firstStackSlot = vmRegister(first)
	} else {
		s.firstStackSlot = vmRegister(target.Size(s.Registers.Value).AlignUp(8))
	}
	return s, r.Err()
}

// scan returns a set for each method whose frames hold references, and the parts of the used stack of which it cannot tell.
func (s *frameScanner) scan(t Thread, top Frame, used target.Range) (sets []heap.RootSet, unknown []target.Range) {
	rough, rest := roughFrames(t, top), used.Start
	byMethod := map[target.Address]int{}
	var err error
	for f, callee := top, (Frame{}); err == nil && (f.Kind == FrameEnd || t.Stack.Contains(f.SP)); f, err = s.Caller(f) {
		if f.Kind == FrameEnd && rough >= 0 && callee.Kind != FrameEnd {
			break
		} else if f.Kind == FrameEnd {
			return sets, unknown
		}
		r := s.vm.Reader()
		if rough == 0 && callee.Kind != FrameEnd {
			unknown = append(unknown, target.Range{Start: used.Start, End: s.pastArguments(r, f, callee)})
		}
		var words []uint64
		switch rough--; {
		case rough >= 0:
		case f.Kind == FrameInterpreted:
			words = s.interpreted(r, f, callee)
		case f.Kind == FrameCompiled:
			words = s.compiled(r, f, callee)
		}
		if r.Err() != nil {
			break
		}
		if words = slices.DeleteFunc(words, func(word uint64) bool { return word == 0 }); len(words) > 0 {
			if _, known := byMethod[f.Method]; !known {
				// A capture must hold the method's name too.
				_, _ = s.vm.MethodAt(f.Method)
				byMethod[f.Method], sets = len(sets), append(sets, heap.RootSet{Kind: heap.RootStack, Thread: t.Address, Method: f.Method})
			}
			set := &sets[byMethod[f.Method]]
			set.Words = append(set.Words, words...)
		}
		if rough < 0 {
			// The callee's frame may hold this one's registers.
			rest = max(rest, callee.SP)
		}
		callee = f
	}
	return sets, append(unknown, target.Range{Start: rest, End: used.End})
}

// roughFrames returns of how many frames at the top of a stack every word may be a reference.
func roughFrames(t Thread, top Frame) int {
	switch {
	case top.Interrupted, top.Kind == FrameStub && top.Blob.findsCallee():
		// Arguments that are on their way to a call belong to neither frame, so that of the caller is unknown too.
		return 2
	case top.Kind == FrameStub && (t.State.running() || !top.Blob.waitsLong()):
		// A stub saves the value that is being returned, or the exception that is being thrown.
		return 1
	}
	return 0
}

// findsCallee reports whether a stub stands in for a method that a call is not yet bound to.
func (b Blob) findsCallee() bool {
	return strings.Contains(b.Name, "resolve_") || strings.Contains(b.Name, "wrong_method") || strings.Contains(b.Name, "ic_miss")
}

// waitsLong reports whether a stub enters a monitor or calls a foreign function. Its frame then holds no
// reference of its own, and its stale words would keep garbage for as long as the thread waits.
func (b Blob) waitsLong() bool {
	return strings.Contains(b.Name, "monitor") || strings.Contains(b.Name, "invoker")
}

// retain reads what the scan of such a frame will need beside the stack, so that a capture holds it. The scanner may be nil.
func (s *frameScanner) retain(f Frame) {
	if s == nil {
		return
	}
	r := s.vm.Reader()
	if method, err := s.vm.MethodAt(f.Method); err == nil && f.Kind == FrameInterpreted {
		r.Bytes(method.Bytecode.Start, method.Bytecode.Size())
		s.exceptions(f.Method)
	}
	if f.Kind == FrameCompiled || f.Kind == FrameStub {
		s.oopMap(r, f)
	}
}

// pastArguments returns where the part of a frame starts that its callee has no share in.
func (s *frameScanner) pastArguments(r *vmstructs.Reader, f, callee Frame) target.Address {
	if callee.Method == 0 {
		return f.SP
	}
	from := f.SP
	if f.Kind == FrameInterpreted {
		if from = inFrame(r, f.FP, s.slots.lastSP); from == 0 {
			return f.SP
		}
	}
	return wordAt(from, int(r.Uint(r.Pointer(callee.Method, s.ConstMethod), s.Parameters)))
}

const maxFrameWords = 1 << 18

func between(r *vmstructs.Reader, start, end target.Address) []uint64 {
	return r.Words(start, r.Limit("words in a frame", int64(end-start)/8, maxFrameWords))
}

func (s *frameScanner) interpreted(r *vmstructs.Reader, f, callee Frame) []uint64 {
	method := r.Pointer(f.Method, s.ConstMethod)
	code := target.Range{Start: method.Add(s.Header), End: method.Add(s.Header + target.Size(r.Uint(method, s.CodeSize)))}

	// The operand stack and the monitors lie below the fixed slots. Arguments belong to the callee.
	operands := s.pastArguments(r, f, callee)
	monitors := inFrame(r, f.FP, s.slots.monitors)
	var words []uint64
	// A native method has C arguments in place of operands.
	if code.Size() > 0 {
		words = between(r, min(operands, monitors), monitors)
	}
	// A monitor is a lock word, which may never have been written, and the object.
	for i, word := range between(r, monitors, wordAt(f.FP, s.slots.monitors)) {
		if i%2 == 1 {
			words = append(words, word)
		}
	}
	// Among the fixed slots only the mirror is a reference.
	words = append(words, between(r, wordAt(f.FP, s.slots.locals+1), wordAt(f.FP, s.slots.method))...)

	parameters := int(r.Uint(method, s.Parameters))
	count, holdsReference := max(parameters, int(r.Uint(method, s.Variables.MaxLocals))), allLocals
	if bytecode := r.PointerAt(wordAt(f.FP, s.slots.bytecode)); code.Contains(bytecode) {
		if _, known := s.locals[method]; !known {
			s.locals[method] = referenceLocals(r.Bytes(code.Start, code.Size()), s.exceptions(f.Method), parameters)
		}
		if byIndex := s.locals[method]; bytecode.Sub(code.Start) < target.Size(len(byIndex)) {
			holdsReference = byIndex[bytecode.Sub(code.Start)]
		}
	}
	// The locals run downwards.
	for i, word := range r.Words(wordAt(inFrame(r, f.FP, s.slots.locals), 1-count), count) {
		if holdsReference.has(count - 1 - i) {
			words = append(words, word)
		}
	}
	return words
}

// exceptions has no handlers if they cannot be read, by which more locals count as references.
func (s *frameScanner) exceptions(at target.Address) exceptionFlow {
	if method, err := s.vm.MethodAt(at); err == nil {
		r := s.vm.Reader()
		if tables := s.vm.readTables(r, &s.Variables, method); r.Err() == nil {
			return exceptionFlow{tables.handlers, s.vm.Version.Feature >= 27}
		}
	}
	return exceptionFlow{}
}

func (s *frameScanner) compiled(r *vmstructs.Reader, f, callee Frame) (words []uint64) {
	for _, place := range s.oopMap(r, f).references {
		// Only the frame pointer survives a call in its register, unless a stub has saved others.
		word := uint64(f.FP)
		if place.register >= s.firstStackSlot {
			word = r.UintAt(s.slotAddress(f, place.register), 8)
		} else if callee.Kind == FrameStub {
			if slot, saved := s.oopMap(r, callee).saved[place.register]; saved {
				word = r.UintAt(s.slotAddress(callee, slot), 8)
			}
		}
		if place.narrow {
			word = uint64(s.vm.Format.Oops.Decode(heap.Narrow(word)))
		}
		words = append(words, word)
	}
	return words
}

func (s *frameScanner) slotAddress(f Frame, register vmRegister) target.Address {
	const slotSize = 4
	return f.SP.Add(target.Size(register-s.firstStackSlot) * slotSize)
}

func (s *frameScanner) oopMap(r *vmstructs.Reader, f Frame) oopMap {
	m, known := s.maps[f.PC]
	if !known {
		if m = s.readOopMap(r, f); r.Err() == nil {
			s.maps[f.PC] = m
		}
	}
	return m
}

func (s *frameScanner) readOopMap(r *vmstructs.Reader, f Frame) (m oopMap) {
	const maxMaps, pairSize, maxValueSize = 1 << 20, 8, 6
	set, offset := r.Pointer(f.Blob.Address, s.Maps), int64(f.PC-inBlob(r, f.Blob, s.e.CodeBegin))
	count, pairs := r.Limit("oop maps", r.Int(set, s.Count), maxMaps), set.Add(s.SetHeader)
	// locate returns a map's code offset, its header, and its values.
	locate := func(i int) (int64, target.Address, target.Address) {
		if s.SetHeader == 0 {
			header := r.Element(r.Pointer(set, s.Array), i)
			return r.Int(header, s.CodeOffset), header, r.Pointer(header, s.Data)
		}
		pair := pairs.Add(target.Size(i) * pairSize)
		header := pairs.Add(target.Size(count)*pairSize + target.Size(r.UintAt(pair+4, 4)))
		return r.IntAt(pair, 4), header, header.Add(s.MapHeader)
	}
	i := sort.Search(count, func(i int) bool { at, _, _ := locate(i); return at >= offset })
	at, header, data := locate(min(i, count-1))
	if at != offset {
		r.Corruptf("the frame at %v has no oop map", f.SP)
	}
	n := r.Limit("references in a frame", r.Int(header, s.Values), maxFrameWords)
	values := s.vm.varints(r.Bytes(data, target.Size(n)*maxValueSize))
	for range n {
		value := values.next()
		kind, register := int64(value)&(1<<s.TypeBits.Value-1), vmRegister(value>>s.TypeBits.Value)
		switch kind {
		case s.CalleeSaved.Value:
			if m.saved == nil {
				m.saved = map[vmRegister]vmRegister{}
			}
			m.saved[vmRegister(values.next())] = register
		case s.Derived.Value:
			// Its base follows, which is in the map too.
			values.next()
		case s.Wide.Value, s.Narrow.Value:
			m.references = append(m.references, referencePlace{register, kind == s.Narrow.Value})
		}
	}
	return m
}
