package hotspot

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Roots is the references into the heap, apart from those of classes: see Loaders.
type Roots struct {
	// Sets lacks those of deep stacks until Finish is called.
	Sets []heap.RootSet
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
		roots.Sets = []heap.RootSet{{Kind: heap.RootJNIGlobal, Words: e.Block.handles(r, r.StaticPointer(e.Global))}}
	} else {
		roots.Sets = vm.storageRoots(r, e, withWeak)
	}
	if statics := vm.staticRoots(r); len(statics) > 0 {
		roots.Sets = append(roots.Sets, heap.RootSet{Kind: heap.RootVM, Words: statics})
	}
	if !slices.ContainsFunc(roots.Sets, func(s heap.RootSet) bool { return s.Kind == heap.RootVM }) {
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
