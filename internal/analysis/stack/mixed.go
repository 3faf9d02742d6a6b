package stack

import (
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/target"
)

// Native is where a frame of the kind "native" or "stub" lies. Its Method is a function or a stub, and it has no Class.
type Native struct {
	PC target.Address `json:"pc"`
	// Offset counts from the function or, if that has no name, from the start of the library.
	Library string      `json:"library,omitempty"`
	Offset  target.Size `json:"offset"`
	// Signal names the one whose handler was called from here.
	Signal string `json:"signal,omitempty"`
	// LeftOut is how many frames one of the kind "cut" stands for, or 0 if that is not known.
	LeftOut int `json:"left_out,omitempty"`
}

// nativeQuery is what is prepared before the stop, for native frames or for a crash.
type nativeQuery struct {
	libraries *native.Libraries
	signal    *target.Signal
}

func (q *Query) prepareNative(jvm *attach.Session, v *attach.View) (err error) {
	v.VM.Native.Prepare()
	if q.native.signal = jvm.Signal(); q.Mixed || q.native.signal != nil {
		v.VM.Stubs()
		q.native.libraries, err = native.Load(v.VM.Target)
	}
	return err
}

// readNative lists the threads that Java does not know. It unwinds where that is asked for,
// and leaves the naming for after the release. It winds the state and the
// registers of a thread that has crashed back to the crash, from where its Java frames can be walked.
func (r *reader) readNative(q Query, d *Dump, threads []hotspot.Thread, registers []*target.Registers) error {
	libraries := q.native.libraries
	kernel, err := r.VM.Target.Threads()
	if err != nil {
		return err
	}
	// Native frames are a few words in each of many pages.
	const cacheSize = 1 << 20
	mem, bySP := target.NewCache(r.VM.Target, cacheSize), map[target.Address]int{}
	for i, regs := range registers {
		if regs != nil {
			bySP[regs.SP] = i
		}
	}
	d.unwound = map[target.Address][]native.Frame{}
	for _, k := range kernel {
		crashed := q.native.signal != nil && q.native.signal.Thread == k.ID
		if k.Registers == nil {
			continue
		}
		var frames []native.Frame
		i, isJava := bySP[k.Registers.SP]
		if unwinds := q.Mixed || crashed; isJava && unwinds {
			// The walk of the Java frames meets the same error, and reports it.
			frames, _ = libraries.Mixed(mem, r.unwinder, threads[i], k.Registers)
			d.unwound[threads[i].Address] = frames
		} else if unwinds {
			frames, _ = libraries.Unwind(nil, mem, k.Registers, nil)
		}
		if !isJava {
			d.VMThreads = append(d.VMThreads, &VMThread{NativeID: k.ID, sp: k.Registers.SP, unwound: frames})
		}
		if !crashed {
			continue
		}
		if d.Crash = newCrash(r.VM.Target, *q.native.signal, k.Registers, frames); isJava {
			d.Crash.record = threads[i].Address
			_, threads[i], registers[i] = libraries.AboveJava(mem, r.unwinder, threads[i], k.Registers)
		}
	}
	return nil
}

// nameNative puts the native frames, with their names, among the Java frames.
func (q Query) nameNative(jvm *attach.Session, d *Dump) {
	libraries := q.native.libraries
	if libraries == nil {
		return
	}
	if d.Crash != nil {
		d.Crash.name(libraries, d)
	}
	if !q.Mixed {
		return
	}
	for _, t := range d.Threads {
		if t.Virtual {
			continue
		}
		frames := d.unwound[t.VM.Address]
		if t.Mounted != nil {
			end := max(slices.IndexFunc(frames, native.Frame.EndsVirtual), 0)
			t.Mounted.Frames, frames = interleave(libraries, frames[:end], t.Mounted.Frames, 0), frames[end:]
		}
		frames = slices.DeleteFunc(frames, native.Frame.EndsVirtual)
		extra := len(t.Frames)
		for _, f := range frames {
			if f.Java != nil {
				extra--
			}
		}
		t.Frames = interleave(libraries, frames, t.Frames, extra)
	}
	for _, warning := range libraries.Warnings() {
		jvm.Warn(warning)
	}
}

// interleave has java take the places of the Java frames in a mixed stack. Two walks of a running
// thread can differ in their top frames; extra is how many more of those java has.
func interleave(libraries *native.Libraries, mixed []native.Frame, java []*Frame, extra int) (frames []*Frame) {
	for _, f := range mixed {
		if f.Java == nil {
			frames = append(frames, nativeFrame(libraries, f))
			continue
		}
		n := min(max(1+extra, 0), len(java))
		frames, java, extra = append(frames, java[:n]...), java[n:], extra+1-n
	}
	return append(frames, java...)
}

func nativeFrame(libraries *native.Libraries, f native.Frame) *Frame {
	frame := &Frame{Kind: "stub", Method: f.Stub, Line: hotspot.UnknownLine, Native: &Native{PC: f.PC}, Uncertain: f.Uncertain}
	if f.Stub == "" {
		place := libraries.Place(f)
		frame.Kind, frame.Method, frame.Native.Library, frame.Native.Offset = "native", place.Function, place.Library, place.Offset
	}
	if f.Stub == native.Cut {
		frame.Kind, frame.Native.LeftOut = "cut", f.LeftOut
	}
	if f.Signal != nil {
		frame.Native.Signal = signalName(f.Signal.Number)
	}
	return frame
}
