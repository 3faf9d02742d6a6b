package hotspot

import (
	"encoding/binary"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// NativeCall says how the native code that a thread is in takes an interrupted system call.
type NativeCall int

const (
	// ForeignCall is code of which nothing is known, and any thread that is not Java's.
	ForeignCall NativeCall = iota
	// PatientCall is Java code, the JVM, or the JDK's own I/O but for writes. All try again after EINTR.
	PatientCall
	// StreamWrite is a write of the JDK that goes on until all is written.
	StreamWrite
	// ChannelWrite is a write of the JDK whose count goes back to the program, which may trust it to be whole.
	ChannelWrite
	// ChannelSend is a ChannelWrite to a socket, or a transfer, which may go to one.
	ChannelSend
)

// NativeCalls tells what the threads of a running JVM are doing, mostly in one read. It is not safe for concurrent use.
type NativeCalls struct {
	vm      *VM
	threads map[int]Thread
	// known is keyed by the native method, and for a ChannelWrite also by the frame, whose callers matter.
	known map[callSite]NativeCall
	// interpreter is empty until a frame has been decoded.
	interpreter target.Range
	scratch     []byte
}

type callSite struct{ pc, method, sp target.Address }

// NativeCalls knows of no thread until Follow is called.
func (vm *VM) NativeCalls() *NativeCalls {
	return &NativeCalls{vm: vm, threads: map[int]Thread{}, known: map[callSite]NativeCall{}}
}

// Follow adds threads to those that Now can tell of.
func (n *NativeCalls) Follow(threads []Thread) {
	for _, t := range threads {
		n.threads[t.ID] = t
	}
}

// Now tells of a thread as the last read of mem found it.
func (n *NativeCalls) Now(mem target.Memory, id int) NativeCall {
	// Decoding takes long enough for the thread to move on, so it is followed by another try.
	const tries = 4
	call := ForeignCall
	for range tries {
		state, anchor, ok := n.read(mem, n.threads[id])
		// A native thread that detaches leaves a freed record, which says that it is in the JVM with no Java frame.
		if !ok || state < ThreadNew || (state == ThreadInNative || state == ThreadInVM) && anchor.SP == 0 {
			return ForeignCall
		} else if state != ThreadInNative {
			return PatientCall
		}
		site := n.site(mem, anchor)
		if call, ok = n.known[site]; ok && call == ChannelWrite {
			site.sp = anchor.SP
			call, ok = n.known[site]
		}
		if ok {
			return call
		}
		call = n.decode(anchor)
	}
	return call
}

// read fails if the record has passed to another thread.
func (n *NativeCalls) read(mem target.Memory, t Thread) (ThreadState, Anchor, bool) {
	const anchorWords, maxRecord = 3, 1 << 14
	r := n.vm.Reader()
	e := n.vm.thread(r)
	if r.Err() != nil || t.Address == 0 || n.vm.Target.Arch() == target.I386 {
		return 0, Anchor{}, false
	}
	state, anchor, base := e.State.In(t.Address), e.Anchor.In(t.Address), e.StackBase.In(t.Address)
	first := min(state, anchor, base)
	size := wordAt(max(state, anchor, base), anchorWords).Sub(first)
	if size > maxRecord {
		return 0, Anchor{}, false
	}
	if n.scratch == nil {
		n.scratch = make([]byte, size)
	}
	if mem.Read(n.scratch, first) != nil {
		return 0, Anchor{}, false
	}
	word := func(a target.Address) target.Address {
		var bytes [8]byte
		copy(bytes[:], n.scratch[min(a.Sub(first), size):])
		return target.Address(binary.LittleEndian.Uint64(bytes[:]))
	}
	last := Anchor{SP: word(e.LastSP.In(anchor)), FP: word(e.LastFP.In(anchor)), PC: word(e.LastPC.In(anchor))}
	return e.States.decode(int64(int32(word(state)))), last, word(base) == t.Stack.End
}

// site tells native methods apart: each has its own compiled wrapper, and all share the interpreter's.
func (n *NativeCalls) site(mem target.Memory, anchor Anchor) callSite {
	word := func(a target.Address) target.Address {
		var bytes [8]byte
		_ = mem.Read(bytes[:], a)
		return target.Address(binary.LittleEndian.Uint64(bytes[:]))
	}
	site := callSite{pc: anchor.PC}
	if site.pc == 0 {
		site.pc = word(wordAt(anchor.SP, -1))
	}
	if n.interpreter.Contains(site.pc) {
		site.method = word(wordAt(anchor.FP, n.vm.interpreterSlots().method))
	}
	return site
}

// decode reads the top frames of a thread that may be running, and remembers what they show.
func (n *NativeCalls) decode(anchor Anchor) NativeCall {
	fresh := n.vm.On(n.vm.Target)
	u, err := fresh.Unwinder()
	if err != nil {
		return ForeignCall
	}
	n.interpreter = u.interpreter
	f, err := u.Anchored(anchor)
	if err != nil {
		return ForeignCall
	}
	call := ForeignCall
	if f.Method != 0 {
		method, err := fresh.MethodAt(f.Method)
		if err != nil {
			return ForeignCall
		}
		call = nativeCallOf(method.Class.Name, method.Name)
	}
	site := n.site(fresh.mem, anchor)
	if n.known[site] = call; call != ChannelWrite {
		return call
	}
	site.sp, call = anchor.SP, u.kindOfWrite(f)
	n.known[site] = call
	return call
}

// kindOfWrite goes by the callers, since files, pipes, socket channels and, from JDK 13 on, java.net.Socket share native code.
func (u *Unwinder) kindOfWrite(f Frame) NativeCall {
	const depth = 2
	kind := ChannelWrite
	for range depth {
		var err error
		if f, err = u.Caller(f); err != nil {
			break
		}
		calls, _ := u.Activations(nil, f)
		for _, call := range calls {
			switch {
			case call.Method == nil:
			case call.Method.Class.Name == "sun.nio.ch.NioSocketImpl":
				return StreamWrite
			case call.Method.Class.Name == "sun.nio.ch.SocketDispatcher":
				kind = ChannelSend
			}
		}
	}
	return kind
}

func nativeCallOf(class, method string) NativeCall {
	writes := strings.HasPrefix(method, "write") || strings.HasPrefix(method, "transfer") || method == "socketWrite0"
	switch pkg := class[:max(strings.LastIndexByte(class, '.'), 0)]; {
	case pkg == "sun.nio.ch" && strings.HasPrefix(method, "transferTo"):
		return ChannelSend
	case pkg == "sun.nio.ch" && writes:
		return ChannelWrite
	case (pkg == "java.io" || pkg == "java.net") && writes:
		return StreamWrite
	case pkg == "sun.nio.ch", pkg == "sun.nio.fs", pkg == "java.io", pkg == "java.net", pkg == "java.util.zip":
		return PatientCall
	}
	return ForeignCall
}
