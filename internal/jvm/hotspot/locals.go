package hotspot

import (
	"cmp"
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Why a value cannot be known.
const (
	whyDropped     = "dropped by the compiler"
	whyRunning     = "the frame was running"
	whyNative      = "passed to native code"
	whyUntyped     = "the slot's type is not known here"
	whyInRegister  = "in a register that was not saved"
	whyDeoptimized = "zero, but perhaps dropped by the compiler"
	whyNotCopied   = "a constant of code that was not copied"
	whyUnknownForm = "scalar-replaced in a form that is not known"
)

// ErrMoving means that a word in a frame may name either of two objects.
var ErrMoving = errors.New("the collector may have moved the object")

// Referent returns the object that a frame's non-null, full-width reference names. onStack tells a thread's own words from those in chunks and code.
type Referent func(word uint64, onStack bool) heap.Object

// callPlace is where the locals of an Activation lie.
type callPlace struct {
	frame Frame
	// callee is set if it is a stub, which may have saved registers.
	callee *Frame
	scope  scope
	exact  bool
	// caller is set if that is interpreted.
	caller *Activation
}

type localEntries struct {
	Variables variableEntries
	Types     locationTypes
	Profile   vmstructs.Field `vm:"Method::_method_data" kind:"pointer"`
	// These tell a method that a compiler without profiles may have taken.
	Counters   vmstructs.Field    `vm:"Method::_method_counters" kind:"pointer"`
	Calls      vmstructs.Field    `vm:"MethodCounters::_invocation_counter" kind:"integer"`
	Loops      vmstructs.Field    `vm:"MethodCounters::_backedge_counter" kind:"integer"`
	Count      vmstructs.Field    `vm:"InvocationCounter::_counter" kind:"integer"`
	CountShift vmstructs.Constant `vm:"InvocationCounter::count_shift,optional"`
}

// LocalReader reads the arguments and locals of calls. It is not safe for concurrent use.
type LocalReader struct {
	// Still is where the constants of compiled code are read. A collector changes them, so it must be of the heap's moment.
	Still target.Memory

	scanner *frameScanner
	vm      *VM
	e       localEntries
	// interprets is false under -Xcomp.
	compiles, interprets bool
	methods              map[*Method]*methodVariables
	sites                map[bytecodeSite][]variable
	lists                map[valueListKey]*valueList
	retained             map[retainedCall]bool
}

type retainedCall struct {
	site  bytecodeSite
	pc    target.Address
	exact bool
}

type bytecodeSite struct {
	method *Method
	bci    int
}

// LocalReader makes the unwinder's later walks keep what it takes to read locals.
func (u *Unwinder) LocalReader() (*LocalReader, error) {
	scanner, err := u.frameScanner()
	r := u.vm.Reader()
	r.Fail(err)
	u.keepPlaces = true
	return &LocalReader{
		Still: u.vm.mem, scanner: scanner, vm: u.vm, e: bind[localEntries](u.vm, r),
		compiles: u.vm.BoolFlag("UseCompiler"), interprets: u.vm.BoolFlag("UseInterpreter"),
		methods: map[*Method]*methodVariables{}, sites: map[bytecodeSite][]variable{}, lists: map[valueListKey]*valueList{},
		retained: map[retainedCall]bool{},
	}, r.Err()
}

// placeOf notes where the locals of a frame lie, if they will be asked for.
func (u *Unwinder) placeOf(f Frame, s scope, exact bool) *callPlace {
	if !u.keepPlaces {
		return nil
	}
	place := &callPlace{frame: f, scope: s, exact: exact && !f.Interrupted}
	if stub := u.lastStub; stub != nil && u.end(u.vm.Reader(), *stub) == f.SP {
		place.callee = stub
	}
	return place
}

func (l *LocalReader) variablesAt(site bytecodeSite) ([]variable, error) {
	if known, ok := l.sites[site]; ok {
		return known, nil
	}
	r := l.vm.Reader()
	if l.methods[site.method] == nil {
		v := l.vm.readVariables(r, &l.e.Variables, site.method)
		if r.Err() != nil {
			return nil, r.Err()
		}
		l.methods[site.method] = v
	}
	variables := l.methods[site.method].at(r, site.bci)
	if r.Err() != nil {
		return nil, r.Err()
	}
	l.sites[site] = variables
	return variables, nil
}

// frameValues reads the values of one call. It keeps its first error, and goes on.
type frameValues struct {
	*LocalReader
	*callPlace
	site     bytecodeSite
	referent Referent
	// list and replaced are for a compiled frame.
	list     *valueList
	replaced map[*debugValue]*heap.Replaced
	err      error
}

// Locals returns the variables that are in scope in a call. One that could not be read is unavailable, and gives the error too.
func (l *LocalReader) Locals(call Activation, referent Referent) ([]heap.Local, error) {
	if call.place == nil {
		return nil, nil
	}
	// Compiled code gives -1 for the locking at a method's entry.
	f := frameValues{LocalReader: l, callPlace: call.place, site: bytecodeSite{call.Method, max(call.BCI, 0)}, referent: referent}
	variables, err := l.variablesAt(f.site)
	if err != nil {
		return nil, err
	}
	locals := make([]heap.Local, 0, len(variables))
	for _, v := range variables {
		var local heap.Local
		switch {
		case !f.exact:
			local.Unavailable = whyRunning
		case call.Compiled:
			local = f.compiled(v)
		default:
			local = f.interpreted(v)
		}
		if local.Name, local.Slot, local.Declared = v.name, v.slot, v.declared; !v.unnamed || local.Unavailable != whyDropped {
			locals = append(locals, local)
		}
	}
	return locals, f.err
}

// Retain reads what Locals needs beside the stacks and the heap, so that a capture holds it.
func (l *LocalReader) Retain(calls []Activation) {
	for _, call := range calls {
		key := retainedCall{bytecodeSite{call.Method, call.BCI}, call.place.frame.PC, call.place.exact}
		if !l.retained[key] {
			l.retained[key] = true
			_, _ = l.Locals(call, func(uint64, bool) heap.Object { return heap.Object{} })
			if !call.Compiled {
				l.mayHaveBeenCompiled(l.vm.Reader(), call.Method)
			}
		}
	}
}

func (f *frameValues) failed(err error) heap.Local {
	if !errors.Is(err, ErrMoving) {
		f.err = cmp.Or(f.err, err)
	}
	return heap.Local{Unavailable: err.Error()}
}

func (f *frameValues) interpreted(v variable) heap.Local {
	if v.untyped {
		return heap.Local{Unavailable: whyUntyped}
	}
	r, t := f.vm.Reader(), v.declared.Basic()
	// The locals run downwards.
	word := r.UintAt(wordAt(inFrame(r, f.frame.FP, f.scanner.slots.locals), 1-v.slot-slotsOf(t)), 8)
	var local heap.Local
	if t == heap.Reference {
		local = f.reference(f.scanner.fullWidth(f.frame, word), !f.frame.frozen)
	} else {
		local.Value = heap.PrimitiveOf(t, word)
	}
	// A frame that was compiled until it was deoptimized has zeros for what the compiler had dropped, and does not say so.
	if local.Value == (heap.Value{Type: t}) && f.mayHaveBeenDeoptimized(r) && !f.methods[f.site.method].flow.isRead(f.site.bci, v.slot) {
		local = heap.Local{Unavailable: whyDeoptimized}
	}
	if r.Err() != nil {
		return f.failed(r.Err())
	}
	return local
}

// mayHaveBeenDeoptimized looks at the callers too, since C1 inlines a short method however seldom it has run.
func (f *frameValues) mayHaveBeenDeoptimized(r *vmstructs.Reader) bool {
	// The defaults of C1MaxInlineSize and C1MaxInlineLevel.
	const short, levels = 35, 9
	method, caller := f.site.method, f.caller
	for level := 0; !f.mayHaveBeenCompiled(r, method); level++ {
		if caller == nil || level == levels || method.Bytecode.Size() > short || method.Access&heap.AccessNative != 0 {
			return false
		}
		method, caller = caller.Method, caller.place.caller
	}
	return true
}

func (l *LocalReader) mayHaveBeenCompiled(r *vmstructs.Reader, method *Method) bool {
	// No compiler takes a method that has run less often, by default.
	const warm = 100
	if !l.compiles || method.Access&heap.AccessNative != 0 {
		return false
	}
	counters := r.Pointer(method.Address, l.e.Counters)
	count := func(counter vmstructs.Field) uint64 {
		return r.Uint(counter.In(counters), l.e.Count) >> uint64(l.e.CountShift.Value)
	}
	return !l.interprets || r.Pointer(method.Address, l.e.Profile) != 0 || counters != 0 && count(l.e.Calls)+count(l.e.Loops) >= warm
}

func (f *frameValues) reference(word uint64, onStack bool) heap.Local {
	var o heap.Object
	if word != 0 {
		o = f.referent(word, onStack)
	}
	if o.Err() != nil {
		return f.failed(o.Err())
	}
	return heap.Local{Value: heap.ReferenceTo(o.Address)}
}
