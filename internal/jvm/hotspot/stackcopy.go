package hotspot

import (
	"bytes"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// StackCopy is the used part of a thread's stack at one moment, to be decoded while the thread runs on.
type StackCopy struct {
	// Thread has the state and the anchor of that moment.
	Thread Thread
	// Registers is nil for a thread that was not stopped.
	Registers *target.Registers
	// Bytes lay at Start.
	Start target.Address
	Bytes []byte
}

// ErrBeyondCopy is an ErrUnreadable.
var ErrBeyondCopy = target.Errorf(target.ErrUnreadable, "the stack goes on beyond its copy")

// Read implements target.Memory.
func (c StackCopy) Read(p []byte, a target.Address) error {
	if a < c.Start {
		return target.Errorf(target.ErrUnreadable, "%v is not in the copy of the stack", a)
	}
	if at := a.Sub(c.Start); at > target.Size(len(c.Bytes)) || copy(p, c.Bytes[at:]) < len(p) {
		return ErrBeyondCopy
	}
	return nil
}

// CopyStack copies the stack of a thread that is stopped, in two reads from mem. Given no registers
// it copies the Java frames of a thread that has left Java code, and fails if they change meanwhile.
func (vm *VM) CopyStack(mem target.Memory, t Thread, registers *target.Registers) (StackCopy, error) {
	const maxStack, maxRecord = 16 << 20, 1 << 14
	r := vmstructs.NewReader(mem, vm.Format.AddressSize)
	e := vm.thread(r)
	// The anchor has three words, and the state lies near it.
	first, last := min(e.State.In(t.Address), e.Anchor.In(t.Address)), max(e.State.In(t.Address), e.Anchor.In(t.Address))
	record := &overlay{below: mem, shown: StackCopy{Start: first, Bytes: r.Bytes(first, min(wordAt(last, 3).Sub(first), maxRecord))}}
	fields := vmstructs.NewReader(record, vm.Format.AddressSize)
	record.hidden = target.Range{Start: first, End: first.Add(target.Size(len(record.shown.Bytes)))}
	t.State, t.Anchor = e.States.decode(fields.Int(t.Address, e.State)), e.anchor(fields, e.Anchor.In(t.Address))

	// An anchor's pc may be the word below it, and a function that calls nothing may use the red zone.
	c := StackCopy{Thread: t, Registers: registers, Start: wordAt(t.Anchor.SP, -1)}
	if registers != nil {
		c.Start = registers.SP - redZone
	}
	if !t.Stack.Contains(c.Start) || t.Stack.End.Sub(c.Start) > maxStack {
		r.Corruptf("thread %d is not on its stack, or that is too deep to copy", t.ID)
	}
	c.Bytes = r.Bytes(c.Start, t.Stack.End.Sub(c.Start))
	if registers == nil && (!bytes.Equal(c.Bytes, r.Bytes(c.Start, target.Size(len(c.Bytes)))) || t.Anchor != e.anchor(r, e.Anchor.In(t.Address))) {
		r.Corruptf("thread %d ran while its stack was copied", t.ID)
	}
	return c, r.Err()
}

// overlay shows bytes in place of memory. Of the hidden range it gives nothing else.
type overlay struct {
	below  target.Memory
	hidden target.Range
	shown  StackCopy
}

func (o *overlay) Read(p []byte, a target.Address) error {
	if !o.hidden.Contains(a) {
		return o.below.Read(p, a)
	}
	return o.shown.Read(p, a)
}

// Replay decodes copies of stacks. It reads code and classes from the running JVM and caches
// them, so take a new one for each batch of copies, after they were made.
type Replay struct {
	*Unwinder
	mem *overlay
}

// Replay starts with empty caches.
func (vm *VM) Replay(native NativeUnwinder) (*Replay, error) {
	fresh := vm.On(vm.Target)
	mem := &overlay{below: fresh.mem}
	fresh.mem, fresh.Native = mem, native
	u, err := fresh.Unwinder()
	return &Replay{u, mem}, err
}

// Show lays a copy over its thread's stack, in place of the last one, and returns the memory that the Unwinder now sees.
func (r *Replay) Show(c StackCopy) target.Memory {
	r.mem.hidden, r.mem.shown = c.Thread.Stack, c
	r.copied = &c.Thread
	return r.mem
}
