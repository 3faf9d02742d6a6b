package hotspot

import (
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/internal/target"
	"github.com/jsa-tools/jsa/internal/vmstructs"
)

// redZone is how far below the stack pointer a leaf function may keep data.
const redZone = 128

func (vm *VM) threadRoots(r *vmstructs.Reader, e rootEntries) (sets []RootSet, gaps []string) {
	threads, err := vm.Threads()
	r.Fail(err)
	registers, err := vm.Registers(threads)
	r.Fail(err)
	unwinder, err := vm.Unwinder()
	if r.Fail(err); r.Err() != nil {
		return nil, nil
	}
	code := unwinder.Code
	frames, imprecise := unwinder.frameScanner()
	// Each return address and each compiled method is looked at once, for all threads.
	seen := map[target.Address]bool{}
	var constants []uint64
	for n, t := range threads {
		stack, complete := stackWords(r, t, registers[n])
		if !complete {
			gaps = append(gaps, fmt.Sprintf("the stack of thread %d could not be read, as it gave no registers", t.ID))
		}
		locals := e.Block.handles(r, r.Pointer(t.Address, e.Locals))
		for _, f := range []vmstructs.Field{e.Pending, e.Exception, e.Result} {
			if f.Exists() {
				locals = append(locals, r.Uint(t.Address, f))
			}
		}
		for i, word := range stack {
			// A call from native code back into Java leaves a JavaCallWrapper on the stack.
			// It starts with the thread, and then the caller's JNI handles.
			if a := target.Address(word); a == t.Address && i+1 < len(stack) && isHeapBlock(stack[i+1], t) {
				locals = append(locals, e.Block.handles(vm.Reader(), target.Address(stack[i+1]))...)
			} else if code.Contains(a) && !seen[a] {
				seen[a] = true
				if blob, err := code.BlobAt(a); err == nil && blob.IsMethod() && !seen[blob.Address] {
					seen[blob.Address] = true
					constants = append(constants, code.constants(vm.Reader(), blob)...)
				}
			}
		}
		var object []uint64
		if t.Object != 0 {
			object = r.Words(target.Address(t.Object), 1)
		}
		sets = append(sets,
			RootSet{Kind: RootThread, Thread: t.Address, Exact: true, Words: object},
			RootSet{Kind: RootJNILocal, Thread: t.Address, Words: locals})
		unknown := []target.Range{t.Stack}
		if imprecise == nil {
			var byFrame []RootSet
			byFrame, unknown = frames.scan(t, registers[n])
			sets = append(sets, byFrame...)
		}
		// The stack was read up to its end.
		read := target.Range{Start: wordAt(t.Stack.End, -len(stack)), End: t.Stack.End}
		for _, part := range unknown {
			raw := RootSet{Kind: RootStack, Thread: t.Address, Raw: true}
			if in := part.Intersect(read); in.Size() > 0 {
				raw.Words = slices.Clone(stack[in.Start.Sub(read.Start)/8:][:in.Size()/8])
			}
			if part.Start == t.Stack.Start && t.State.running() && registers[n] != nil {
				raw.Words, raw.Fleeting = append(raw.Words, registers[n].Words...), true
			}
			sets = append(sets, raw)
		}
	}
	return append(sets, RootSet{Kind: RootCode, Words: constants}), gaps
}

func (s ThreadState) running() bool { return s >= ThreadInVM && s < ThreadBlocked }

// isHeapBlock reports whether a word could point to something from malloc.
func isHeapBlock(word uint64, t Thread) bool {
	const lowestMapping = 1 << 16
	return word >= lowestMapping && word%8 == 0 && !t.Stack.Contains(target.Address(word))
}

// stackWords returns the part of a thread's stack where references can be.
// Below the anchor of a thread that waits there is only native code, whose stale words would keep garbage.
func stackWords(r *vmstructs.Reader, t Thread, registers *target.Registers) (words []uint64, complete bool) {
	from := t.Anchor.SP
	if t.State.running() && registers != nil && t.Stack.Contains(registers.SP) {
		from = max(registers.SP-redZone, t.Stack.Start)
	}
	if from == 0 {
		return nil, t.State != ThreadInJava
	}
	if !t.Stack.Contains(from) {
		r.Corruptf("the last Java frame of thread %d lies outside its stack", t.ID)
	}
	const wordsPerRead = 1 << 20
	for from &^= 7; from < t.Stack.End && r.Err() == nil; from += 8 * wordsPerRead {
		words = append(words, r.Words(from, min(int(t.Stack.End.Sub(from)/8), wordsPerRead))...)
		r.Limit("words on a stack", int64(len(words)), maxStackWords)
	}
	return words, true
}

// maxStackWords is the largest -Xss, 1 GB.
const maxStackWords = 1 << 27
