package trace

import (
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// The frames that end a stack which is not whole.
const (
	truncatedMark = "[truncated]"
	unreadMark    = "[not read]"
)

// stackDecoder names the frames in the stacks that probes have copied from one process, in which the JVM need not have started yet.
// The thread has run on by then, so nothing is taken from its JavaThread.
type stackDecoder struct {
	target    target.Target
	vm        *hotspot.VM
	replay    *hotspot.Replay
	libraries *native.Libraries
	// code is the executable mappings of files when the libraries were loaded.
	code []target.Range
	// stale is set until this batch has looked for new libraries.
	stale bool
}

// nextBatch forgets the code and classes read so far, which the JVM may have replaced.
func (d *stackDecoder) nextBatch() { d.replay, d.stale = nil, true }

// frames returns a stack, innermost first. One that is not whole ends in truncatedMark or unreadMark.
// The copy is of a thread at the entry of a native function, and full if there was no room for more.
func (d *stackDecoder) frames(c hotspot.StackCopy, full, withNative bool) []stackfile.Frame {
	frames, err := d.unwind(c)
	// A library that was loaded meanwhile shows as code that belongs to none.
	if d.stale && (err != nil || slices.ContainsFunc(frames, d.isStray)) && d.loadLibraries() {
		frames, err = d.unwind(c)
	}
	var named []stackfile.Frame
	if d.libraries != nil {
		named = d.libraries.Named(frames, withNative)
	}
	switch {
	case err == nil:
		return named
	case full && !errors.Is(err, target.ErrNotFound) && len(named) > 0:
		return append(named, stackfile.Frame{Function: truncatedMark})
	}
	return append(named, stackfile.Frame{Function: unreadMark})
}

func (d *stackDecoder) isStray(f native.Frame) bool {
	return f.Java == nil && f.Stub == "" && (f.Uncertain || !slices.ContainsFunc(d.code, func(r target.Range) bool { return r.Contains(f.PC) }))
}

// loadLibraries reports whether they have changed.
func (d *stackDecoder) loadLibraries() bool {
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
	libraries, err := native.Load(d.target)
	if err == nil {
		d.libraries, d.code = libraries, code
	}
	return err == nil
}

func (d *stackDecoder) unwind(c hotspot.StackCopy) ([]native.Frame, error) {
	if d.libraries == nil && !d.loadLibraries() {
		return nil, target.ErrNotFound
	}
	if err := d.openJava(); err != nil {
		frames, _ := d.libraries.Unwind(nil, c, c.Registers, nil)
		// Before the JVM has generated code, native frames are all that there is.
		if errors.Is(err, vmstructs.ErrStarting) && !slices.ContainsFunc(frames, d.isStray) {
			err = nil
		}
		return frames, err
	}
	sp := c.Registers.SP
	thread := hotspot.Thread{State: hotspot.ThreadInNative, Stack: target.Range{Start: sp, End: sp.Add(target.Size(len(c.Bytes)))}}
	mem := d.replay.Show(hotspot.StackCopy{Thread: thread, Start: sp, Bytes: c.Bytes})
	frames, inJava := d.libraries.Unwind(nil, c, c.Registers, d.replay.Code.Contains)
	if inJava == nil {
		// The JVM's own threads have no Java frames. A process that has gone has no unwind tables either.
		return frames, d.target.Read(make([]byte, 1), d.vm.Tables.Library.First.Start)
	}
	// The call out of generated code is what the thread's anchor recorded.
	thread.Anchor = hotspot.Anchor{SP: inJava.SP, FP: inJava.FP, PC: inJava.PC}
	java, err := d.libraries.Mixed(mem, d.replay.Unwinder, thread, nil)
	return append(frames, java...), err
}

func (d *stackDecoder) openJava() (err error) {
	if d.vm == nil {
		if d.vm, err = hotspot.Open(d.target); err != nil {
			return err
		}
	}
	if d.replay == nil {
		if d.replay, err = d.vm.Replay(); err != nil {
			d.replay = nil
		}
	}
	return err
}
