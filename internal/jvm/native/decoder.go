package native

import (
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Truncated is the outermost frame of a stack that was deeper than its copy.
const Truncated = "[truncated]"

// Decoder names the frames in copies of stacks, while their process runs on. Its JVM need not have started yet.
type Decoder struct {
	target    target.Target
	vm        *hotspot.VM
	replay    *hotspot.Replay
	libraries *Libraries
	// code is the executable mappings of files when the libraries were loaded.
	code []target.Range
	// stale is set until this batch has looked for new libraries.
	stale bool
}

// NewDecoder reads nothing yet. vm may be nil.
func NewDecoder(t target.Target, vm *hotspot.VM) *Decoder { return &Decoder{target: t, vm: vm} }

// NextBatch forgets the code and classes read so far, which the JVM may have replaced. Call it after the copies were made.
func (d *Decoder) NextBatch() { d.replay, d.stale = nil, true }

// Frames returns a stack, innermost first; after an error, what was found of it. full says that the copy may end before the stack.
//
// A copy that the kernel made has no record of its thread, and so no anchor. Its Thread may give the bounds of the
// stack, and the state ThreadInNative if Java code is known to have called out, as at the entry of a native function.
func (d *Decoder) Frames(c hotspot.StackCopy, full, withNative bool) ([]stackfile.Frame, error) {
	frames, err := d.unwind(c)
	// A library that was loaded meanwhile shows as code that belongs to none.
	if d.stale && (err != nil && !full || slices.ContainsFunc(frames, d.isStray)) && d.loadLibraries() {
		frames, err = d.unwind(c)
	}
	var named []stackfile.Frame
	if d.libraries != nil {
		// A native function's buffer may have filled the copy, and then that is all there is to show.
		named = d.libraries.Named(frames, withNative || errors.Is(err, hotspot.ErrBeyondCopy) && full && !slices.ContainsFunc(frames, func(f Frame) bool { return f.Java != nil }))
	}
	if err != nil && full && !errors.Is(err, target.ErrNotFound) && len(named) > 0 {
		return append(named, stackfile.Frame{Function: Truncated, Kind: stackfile.Mark}), nil
	}
	return named, err
}

// Warnings says for which libraries there were no symbols to read.
func (d *Decoder) Warnings() []string {
	if d.libraries == nil {
		return nil
	}
	return d.libraries.Warnings()
}

func (d *Decoder) isStray(f Frame) bool {
	return f.Java == nil && f.Stub == "" && (f.Uncertain || !slices.ContainsFunc(d.code, func(r target.Range) bool { return r.Contains(f.PC) }))
}

// loadLibraries reports whether they have changed.
func (d *Decoder) loadLibraries() bool {
	d.stale = false
	mappings, err := d.target.Mappings()
	var code []target.Range
	for _, m := range mappings {
		if m.Executable && m.Path != "" {
			code = append(code, m.Range)
		}
	}
	if err != nil || slices.Equal(code, d.code) {
		return false
	}
	libraries, err := Load(d.target)
	if err == nil {
		d.libraries, d.code, d.replay = libraries, code, nil
	}
	return err == nil
}

func (d *Decoder) unwind(c hotspot.StackCopy) ([]Frame, error) {
	if d.libraries == nil && !d.loadLibraries() {
		return nil, target.ErrNotFound
	}
	if err := d.openJava(); err != nil && c.Registers == nil {
		return nil, err
	} else if err != nil {
		frames, _ := d.libraries.Unwind(nil, c, c.Registers, nil)
		// Before the JVM has generated code, native frames are all that there is.
		if errors.Is(err, vmstructs.ErrStarting) && !slices.ContainsFunc(frames, d.isStray) {
			err = nil
		}
		return frames, err
	}
	if c.Thread.Address == 0 {
		return d.withoutAnchor(c)
	}
	return d.libraries.Mixed(d.replay.Show(c), d.replay.Unwinder, c.Thread, c.Registers)
}

func (d *Decoder) withoutAnchor(c hotspot.StackCopy) ([]Frame, error) {
	t, end := &c.Thread, c.Start.Add(target.Size(len(c.Bytes)))
	if t.Stack.End == 0 {
		t.Stack = target.Range{Start: c.Start, End: end}
	}
	mem := d.replay.Show(c)
	frames, inJava := d.libraries.Unwind(nil, c, c.Registers, d.replay.Code.Contains)
	calledOut := t.State == hotspot.ThreadInNative
	switch {
	case inJava == nil && end < t.Stack.End:
		return frames, hotspot.ErrBeyondCopy
	case inJava == nil && (calledOut || d.libraries.haveTables(frames)):
		// The JVM's own threads have no Java frames. A process that has gone has no unwind tables either.
		return frames, d.target.Read(make([]byte, 1), d.vm.Tables.Library.First.Start)
	case inJava == nil:
		// The Java frames must be searched for.
		t.State = hotspot.ThreadInJava
		return d.libraries.Mixed(mem, d.replay.Unwinder, *t, c.Registers)
	case len(frames) > 0:
		// The call out of generated code is what the anchor recorded, unless that was a leaf call, which sets none.
		t.Anchor = hotspot.Anchor{SP: inJava.SP, FP: inJava.FP, PC: inJava.PC}
	}
	if !calledOut {
		// The frames of a running thread are checked before they are believed.
		t.State = hotspot.ThreadInVM
	}
	java, err := d.libraries.Mixed(mem, d.replay.Unwinder, *t, inJava)
	return append(frames, java...), err
}

func (d *Decoder) openJava() (err error) {
	if d.vm == nil {
		if d.vm, err = hotspot.Open(d.target); err != nil {
			return err
		}
	}
	if d.replay == nil {
		if d.replay, err = d.vm.Replay(d.libraries); err != nil {
			d.replay = nil
		}
	}
	return err
}
