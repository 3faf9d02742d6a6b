package hotspot

import (
	"slices"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// RootKind says what holds a root.
type RootKind string

// The kinds of roots.
const (
	RootJNIGlobal RootKind = "JNI global"
	RootJNILocal  RootKind = "JNI local"
	RootVM        RootKind = "JVM internal"
	RootThread    RootKind = "thread"
	// RootStack is the slots of a thread's Java frames that may hold references. Of a thread that
	// runs Java code, it is also every word of its top two frames and of its registers.
	RootStack RootKind = "stack (conservative)"
	// RootCode is the constants of the compiled methods whose addresses are on a stack.
	RootCode RootKind = "compiled code (conservative)"
	// RootWeak keeps nothing alive: weak JNI references, the string table and the like.
	RootWeak RootKind = "weak"
)

// Conservative reports whether roots of this kind may name objects that the JVM would collect.
func (k RootKind) Conservative() bool { return k == RootStack || k == RootCode }

// RootSet is references from outside the heap, undecoded.
type RootSet struct {
	Kind RootKind
	// Name is the JVM's own name for the set, if it has one.
	Name string
	// Thread is the address of the JavaThread that holds the set, if one does.
	Thread target.Address
	// Method is the address of the Method whose frames hold the set, if that is known.
	Method target.Address
	// Exact is set when each word is null or a reference. Otherwise a word may be anything.
	Exact bool
	// Raw is set for words straight from a stack, each half of which may be a compressed reference.
	Raw bool
	// Fleeting is set for the raw words of a running thread, which will be others at the next stop.
	Fleeting bool
	// Remounting is set for the raw words of a thread that is moving a virtual thread's frames. Any word of the
	// stack chunks that they name, or whose continuations they name, may then be a reference.
	Remounting bool
	Words      []uint64
}

// Roots is the references into the heap, apart from those of classes: see Loaders.
type Roots struct {
	// Sets lacks those of deep stacks until Finish is called.
	Sets []RootSet
	// Gaps names what could not be read, so that a trace from these roots is partial.
	Gaps []string
	// Unsettled, an ErrUnsettled, is set if another stop may have fewer gaps.
	Unsettled error

	vm       *VM
	deferred []func(*vmstructs.Reader)
}

// Roots reads the roots of a stopped JVM.
func (vm *VM) Roots(withWeak bool) (*Roots, error) {
	r, roots := vm.Reader(), &Roots{vm: vm}
	e := bind[rootEntries](vm, r)
	if vm.Tables.TypeOf("JNIHandles::_global_handles") == "JNIHandleBlock*" {
		roots.Sets = []RootSet{{Kind: RootJNIGlobal, Words: e.Block.handles(r, r.StaticPointer(e.Global))}}
	} else {
		roots.Sets = vm.storageRoots(r, e, withWeak)
	}
	if statics := vm.staticRoots(r); len(statics) > 0 {
		roots.Sets = append(roots.Sets, RootSet{Kind: RootVM, Words: statics})
	}
	if !slices.ContainsFunc(roots.Sets, func(s RootSet) bool { return s.Kind == RootVM }) {
		roots.Gaps = append(roots.Gaps, "the JVM's internal roots were not found")
	}
	roots.readThreads(vm, r, e)
	return roots, r.Err()
}

// Finish decodes the deep stacks. It reads only what Roots has, so it can follow the release of a captured JVM.
func (roots *Roots) Finish() error {
	r := roots.vm.Reader()
	for _, decode := range roots.deferred {
		decode(r)
	}
	roots.deferred = nil
	return r.Err()
}

type rootEntries struct {
	Global     vmstructs.Static `vm:"JNIHandles::_global_handles" kind:"pointer"`
	WeakGlobal vmstructs.Static `vm:"JNIHandles::_weak_global_handles" kind:"pointer"`
	Block      handleBlockEntries
	Locals     vmstructs.Field `vm:"JavaThread::_active_handles" kind:"pointer"`
	// These hold an object while it passes between the JVM and Java code.
	Pending   vmstructs.Field `vm:"ThreadShadow::_pending_exception,optional" kind:"pointer"`
	Exception vmstructs.Field `vm:"JavaThread::_exception_oop,optional" kind:"pointer"`
	Result    vmstructs.Field `vm:"JavaThread::_vm_result|JavaThread::_vm_result_oop,optional" kind:"pointer"`
}

// staticRoots reads the references that JDK 8 to 11 keep in C++ statics. Only some of those of
// Universe are exported, but the linker keeps them all together, so the words around these are taken too.
func (vm *VM) staticRoots(r *vmstructs.Reader) (words []uint64) {
	const margin, maxSpread = 256, 4096
	var universe []target.Address
	for _, m := range vm.Tables.Members {
		if m.IsStatic && (m.Type == "oop" || m.Type == "objArrayOop") {
			words = append(words, uint64(r.PointerAt(m.Address)))
			if m.Owner == "Universe" {
				universe = append(universe, m.Address)
			}
		}
	}
	if len(universe) > 0 {
		if first, last := slices.Min(universe), slices.Max(universe); last.Sub(first) < maxSpread {
			words = append(words, vm.Reader().Words(first-margin, int(last.Sub(first)+2*margin)/8)...)
		}
	}
	return words
}

// handleBlockEntries describes a JNIHandleBlock. Its slots also hold links of a free list.
type handleBlockEntries struct {
	Handles  vmstructs.Field    `vm:"JNIHandleBlock::_handles" kind:"pointer"`
	Top      vmstructs.Field    `vm:"JNIHandleBlock::_top" kind:"integer"`
	Next     vmstructs.Field    `vm:"JNIHandleBlock::_next" kind:"pointer"`
	PerBlock vmstructs.Constant `vm:"JNIHandleBlock::block_size_in_oops"`
}

const maxHandleBlocks = 1 << 22

func (e handleBlockEntries) handles(r *vmstructs.Reader, first target.Address) (words []uint64) {
	// PushLocalFrame starts a new chain, and links the outer one two words after _next.
	outer := vmstructs.Field{Offset: e.Next.Offset + 2*e.Next.Width, Width: e.Next.Width}
	const mostPerBlock = 1 << 10
	seen, handlesPerBlock := map[target.Address]bool{}, r.Limit("JNI handles in a block", e.PerBlock.Value, mostPerBlock)
	for chain := range r.List("JNI frames", first, outer, maxHandleBlocks) {
		for block := chain; block != 0 && !seen[block]; block = r.Pointer(block, e.Next) {
			seen[block] = true
			used := r.Limit("JNI handles", r.Int(block, e.Top), handlesPerBlock)
			words = append(words, r.Words(e.Handles.In(block), used)...)
			// Blocks after one that is not full are spares.
			if used < handlesPerBlock || r.Limit("JNI handle blocks", int64(len(seen)), maxHandleBlocks) == 0 {
				break
			}
		}
	}
	return words
}
