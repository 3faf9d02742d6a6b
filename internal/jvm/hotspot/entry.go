package hotspot

import (
	"strings"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// isUpcall reports whether a blob is the stub through which a foreign function calls Java.
func (b Blob) isUpcall() bool {
	return b.Name == "UpcallStub" || strings.HasPrefix(b.Name, "upcall_stub")
}

// outerAnchor returns where a thread had left Java code before native code called Java again at an
// entry frame. Its SP is 0 at the thread's first. The record that holds it names the thread, which proves it.
func (u *Unwinder) outerAnchor(r *vmstructs.Reader, entry Frame) Anchor {
	if entry.Blob.isUpcall() {
		return u.upcallAnchor(r, entry)
	}
	// A JavaCallWrapper has the thread, its JNI handles, the method and the receiver before the anchor.
	const threadWord = -4
	at := u.e.WrapperAnchor.In(r.PointerAt(wordAt(entry.FP, int(u.e.CallWrapperSlot.Value))))
	thread, anchor := r.PointerAt(wordAt(at, threadWord)), u.thread.anchor(r, at)
	// Where a copy's thread is not known and may have ended, the anchor has to fit the stack.
	fits := u.copied != nil && u.copied.Address == 0 && mayBeMalloced(thread) && (anchor.SP == 0 || anchor.SP > at && u.copied.Stack.Contains(anchor.SP))
	if at <= entry.SP || !fits && !u.ownsStack(thread, at) {
		r.Corruptf("the entry frame at %v belongs to no call", entry.SP)
	}
	return anchor
}

// upcallAnchor finds the record in an upcall's frame: an anchor, and then the thread. The blob's header ends
// with its distance from the stack pointer, at a place that most releases do not export.
func (u *Unwinder) upcallAnchor(r *vmstructs.Reader, entry Frame) Anchor {
	const intSize, ownInts, threadWord = 4, 12, 3
	for i := range target.Size(ownInts) {
		at := entry.SP.Add(target.Size(r.UintAt(entry.Blob.Address.Add(u.e.BlobHeader+i*intSize), intSize)))
		if at > entry.SP && at%8 == 0 && u.ownsStack(u.vm.Reader().PointerAt(wordAt(at, threadWord)), entry.SP) {
			return u.thread.anchor(r, at)
		}
	}
	r.Corruptf("the upcall's frame at %v belongs to no call", entry.SP)
	return Anchor{}
}

// ownsStack reports whether a word is the address of the JavaThread in whose stack a slot lies.
func (u *Unwinder) ownsStack(thread, slot target.Address) bool {
	if u.copied != nil && u.copied.Address != 0 && thread == u.copied.Address {
		return u.copied.Stack.Contains(slot)
	}
	r := u.vm.Reader()
	return mayBeMalloced(thread) && u.thread.stack(r, thread).Contains(slot) && r.Err() == nil
}

// mayBeMalloced reports whether a word could point to something from malloc.
func mayBeMalloced(a target.Address) bool {
	const lowestMapping, addressBits = 1 << 16, 56
	return a >= lowestMapping && a>>addressBits == 0 && a%8 == 0
}
