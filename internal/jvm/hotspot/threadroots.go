package hotspot

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

const (
	// redZone is how far below the stack pointer a leaf function may keep data.
	redZone = 128
	// maxStack is the largest -Xss.
	maxStack = 1 << 30
	// deepStack is where it pays to decode a stack after the release. It takes a few milliseconds up to there.
	deepStack = 256 << 10
	// stackPiece is how much of a stack is read at once.
	stackPiece = 1 << 20
)

// threadScanner finds the roots of threads.
type threadScanner struct {
	*Unwinder
	roots   *Roots
	entries rootEntries
	// frames is nil if the JVM does not export what it takes to tell references from other words.
	frames *frameScanner
	// seen has each return address and compiled method looked at once, for all threads.
	seen      map[target.Address]bool
	constants []uint64
	piece     []byte
}

func (roots *Roots) readThreads(vm *VM, r *vmstructs.Reader, e rootEntries) {
	threads, err := vm.Threads()
	r.Fail(err)
	registers, err := vm.Registers(threads)
	r.Fail(err)
	unwinder, err := vm.Unwinder()
	if r.Fail(err); r.Err() != nil {
		return
	}
	s := &threadScanner{Unwinder: unwinder, roots: roots, entries: e, seen: map[target.Address]bool{}}
	if frames, err := unwinder.frameScanner(); err == nil {
		s.frames = frames
	}
	for i, t := range threads {
		s.read(r, t, registers[i])
	}
	roots.Sets = append(roots.Sets, heap.RootSet{Kind: heap.RootCode, Words: s.constants})
}

func (s *threadScanner) read(r *vmstructs.Reader, t Thread, registers *target.Registers) {
	top, doubt := s.Top(t, registers)
	if errors.Is(doubt, errRebuilding) || errors.Is(doubt, errNoRegisters) {
		s.roots.Gaps = append(s.roots.Gaps, fmt.Sprintf("the top frames of thread %d could not be read, as %v", t.ID, doubt))
		s.roots.Unsettled = target.Errorf(heap.ErrUnsettled, "thread %d: %v", t.ID, doubt)
	}
	used := usedStack(r, t, registers)
	locals := s.entries.Block.handles(r, r.Pointer(t.Address, s.entries.Locals))
	for _, f := range []vmstructs.Field{s.entries.Pending, s.entries.Exception, s.entries.Result} {
		if f.Exists() {
			locals = append(locals, r.Uint(t.Address, f))
		}
	}
	locals = append(locals, s.search(r, t, used)...)
	if t.State.running() || s.inRuntime(top) {
		locals = append(locals, s.vm.handles(t)...)
	}
	var object []uint64
	if t.Object != 0 {
		object = r.Words(target.Address(t.Object), 1)
	}
	s.roots.Sets = append(s.roots.Sets,
		heap.RootSet{Kind: heap.RootThread, Thread: t.Address, Exact: true, Words: object},
		heap.RootSet{Kind: heap.RootJNILocal, Thread: t.Address, Words: locals})

	decode := func(r *vmstructs.Reader) {
		unknown := []target.Range{used}
		if s.frames != nil && doubt == nil {
			var byMethod []heap.RootSet
			byMethod, unknown = s.frames.scan(t, top, used)
			s.roots.Sets = append(s.roots.Sets, byMethod...)
		}
		for _, part := range unknown {
			raw := heap.RootSet{Kind: heap.RootStack, Thread: t.Address, Raw: true, Remounting: errors.Is(doubt, errRemounting)}
			s.eachPiece(r, part.Intersect(used), func(_ target.Address, piece []byte) {
				for ; len(piece) >= 8; piece = piece[8:] {
					if word := binary.LittleEndian.Uint64(piece); word != 0 {
						raw.Words = append(raw.Words, word)
					}
				}
			})
			if part.Start == used.Start && t.State.running() && registers != nil {
				raw.Words, raw.Fleeting = append(raw.Words, registers.Words...), true
				// No vector register keeps its value across a call into the JVM.
				if t.State == ThreadInJava {
					raw.Words = append(raw.Words, registers.Vectors...)
				}
			}
			s.roots.Sets = append(s.roots.Sets, raw)
		}
	}
	if used.Size() > deepStack {
		s.frames.retain(top)
		s.roots.deferred = append(s.roots.deferred, decode)
	} else {
		decode(r)
	}
}

// inRuntime reports whether a thread that waits does so in a service of the JVM to Java code, such as an allocation or the search for a handler.
func (s *threadScanner) inRuntime(top Frame) bool {
	if top.Kind != FrameInterpreted {
		return top.Kind == FrameStub && !top.Blob.waitsLong()
	}
	method, err := s.vm.MethodAt(top.Method)
	return err == nil && method.Access&heap.AccessNative == 0
}

func (s ThreadState) running() bool { return s >= ThreadInVM && s < ThreadBlocked }

// usedStack returns the part of a thread's stack where references can be.
// Below the anchor of a thread that waits there is only native code, whose stale words would keep garbage.
func usedStack(r *vmstructs.Reader, t Thread, registers *target.Registers) target.Range {
	from := t.Anchor.SP
	if t.State.running() && registers != nil && t.Stack.Contains(registers.SP) {
		from = max(registers.SP-redZone, t.Stack.Start)
	}
	if from == 0 {
		return target.Range{}
	}
	if !t.Stack.Contains(from) || t.Stack.End.Sub(from) > maxStack {
		r.Corruptf("the last Java frame of thread %d lies outside its stack", t.ID)
	}
	return target.Range{Start: from &^ 7, End: t.Stack.End}
}

// eachPiece reads part of a stack into a buffer that it uses again.
func (s *threadScanner) eachPiece(r *vmstructs.Reader, part target.Range, visit func(at target.Address, piece []byte)) {
	for at := part.Start; at < part.End && r.Err() == nil; at += stackPiece {
		size := int(min(part.End.Sub(at), stackPiece))
		if size > len(s.piece) {
			s.piece = make([]byte, min(2*size, stackPiece))
		}
		if r.Fail(s.vm.mem.Read(s.piece[:size], at)); r.Err() == nil {
			visit(at, s.piece[:size])
		}
	}
}

// search goes through the words of a stack for the compiled methods that are on it, and returns the JNI handles of
// its outer native calls. Of a deep stack it also reads all that a later walk will need.
func (s *threadScanner) search(r *vmstructs.Reader, t Thread, used target.Range) (handles []uint64) {
	code, deep := s.Code.bounds(), used.Size() > deepStack
	// A deep stack is a recursion, in which the same few addresses come round.
	var recent [256]target.Address
	fresh := func(a target.Address) bool {
		place := &recent[(a^a>>8)%target.Address(len(recent))]
		known := *place == a || s.seen[a]
		if *place = a; !known {
			s.seen[a] = true
		}
		return !known
	}
	s.eachPiece(r, used, func(at target.Address, piece []byte) {
		word := func(a target.Address) target.Address {
			if offset := a.Sub(at); offset < target.Size(len(piece)-7) {
				return target.Address(binary.LittleEndian.Uint64(piece[offset:]))
			}
			return s.vm.Reader().PointerAt(a)
		}
		for i := 0; i+8 <= len(piece); i += 8 {
			switch a, slot := target.Address(binary.LittleEndian.Uint64(piece[i:])), at.Add(target.Size(i)); {
			case a == t.Address:
				// A call from native code back into Java leaves a record on the stack, with the thread and then the caller's JNI handles.
				if block := word(wordAt(slot, 1)); isHeapBlock(uint64(block), t) {
					handles = append(handles, s.entries.Block.handles(s.vm.Reader(), block)...)
				}
			case !code.Contains(a):
			case !s.interpreter.Contains(a):
				if fresh(a) {
					s.noteCode(a, deep)
				}
			case deep:
				// The frame pointer is saved below the return address.
				if fp := word(wordAt(slot, -1)); used.Contains(fp) {
					if method := word(wordAt(fp, s.slots.method)); fresh(method) {
						s.frames.retain(Frame{Kind: FrameInterpreted, Method: method})
					}
				}
			}
		}
	})
	return handles
}

func (s *threadScanner) noteCode(pc target.Address, retain bool) {
	blob, err := s.Code.BlobAt(pc)
	if err != nil {
		return
	}
	if blob.IsMethod() && !s.seen[blob.Address] {
		s.seen[blob.Address] = true
		s.constants = append(s.constants, s.Code.constants(s.vm.Reader(), blob)...)
	}
	if retain {
		s.frames.retain(s.frame(s.vm.Reader(), 0, 0, pc))
	}
}

// isHeapBlock reports whether a word that a thread holds could point to something from malloc.
func isHeapBlock(word uint64, t Thread) bool {
	return mayBeMalloced(target.Address(word)) && !t.Stack.Contains(target.Address(word))
}
