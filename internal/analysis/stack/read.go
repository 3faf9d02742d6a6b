package stack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// reader holds what the threads of one stop share.
type reader struct {
	*attach.View
	unwinder *hotspot.Unwinder
	modules  map[*heap.Class]string
	shared   map[site]*Frame
	// longNames is by the address of the String, which any number of threads may share.
	longNames       map[target.Address]string
	initializations func() ([]hotspot.Initialization, error)
	calls           []hotspot.Activation
	// virtualStates maps VirtualThread.state to threadStatus.
	virtualStates map[int64]int64
	failures      int
	rehearsal     bool
	// locals is nil unless they are asked for.
	locals *localReader
}

// Read reads the platform threads of a stopped JVM, and the virtual threads that they carry.
func Read(v *attach.View) (Dump, error) { return Query{}.Read(v) }

// Read reads the threads of a stopped JVM. If one cannot be read it asks for another
// attempt; where none will come, it gives what there is and marks the answer as partial.
func (q Query) Read(v *attach.View) (Dump, error) {
	if err := v.VM.Tables.Confirm(exportedStatuses); err != nil {
		return Dump{}, err
	}
	kept, err := readStacks(v)
	if err != nil {
		return Dump{}, err
	}
	threads, registers := kept.threads, kept.registers
	// These releases keep a list with the newest thread first, but print from an array that has it last.
	if release := v.VM.Version.Feature; 10 <= release && release <= 12 {
		slices.Reverse(threads)
		slices.Reverse(registers)
	}
	r := &reader{View: v, rehearsal: q.rehearsal, modules: map[*heap.Class]string{}, shared: map[site]*Frame{}, longNames: map[target.Address]string{}}
	r.initializations = sync.OnceValues(v.VM.Initializations)
	if r.unwinder, err = v.VM.Unwinder(); err != nil {
		return Dump{}, err
	}
	if r.locals, err = q.localReader(v, r.unwinder); err != nil {
		return Dump{}, err
	}
	dump := Dump{WithVirtual: q.Virtual, WithLocals: q.Locals}
	if err := r.readNative(q, &dump, threads, registers); err != nil {
		return Dump{}, err
	}
	for i, record := range threads {
		t := &Thread{VM: record, NativeID: record.ID}
		if err := r.settle(t, r.platform(t, registers[i])); err != nil {
			return Dump{}, err
		}
		dump.Threads = append(dump.Threads, t)
	}
	dump.Safepoint = r.pendingSafepoint(q.safepointState, dump.Threads)
	if q.Virtual {
		virtual, err := r.readVirtual(dump.Threads)
		if err != nil {
			return Dump{}, err
		}
		dump.Threads = append(dump.Threads, virtual...)
	}
	return dump, nil
}

// tolerate turns bad data into a request for another attempt or, at the last, into a warning.
func (r *reader) tolerate(what string, err error) error {
	const maxWarnings = 10
	switch {
	case err == nil, errors.Is(err, target.ErrTimeLimit), errors.Is(err, target.ErrNotFound), errors.Is(err, target.ErrUnsupported):
		return err
	case !r.LastTry && errors.Is(err, heap.ErrUnsettled):
		return target.Errorf(heap.ErrUnsettled, "%s: %s", what, firstReason(err))
	case !r.LastTry:
		return target.Errorf(target.ErrCorrupt, "%s: %s", what, firstReason(err))
	}
	if r.failures++; r.failures <= maxWarnings {
		r.Incomplete(fmt.Sprintf("%s: %s", what, firstReason(err)))
	} else if r.failures == maxWarnings+1 {
		r.Incomplete("more threads are incomplete")
	}
	return nil
}

// firstReason leaves out the later of joined errors, which mostly follow from the first.
func firstReason(err error) string {
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}

func (r *reader) settle(t *Thread, err error) error {
	if err == nil {
		return nil
	}
	t.Unreadable = firstReason(err)
	return r.tolerate(fmt.Sprintf(`thread "%s" #%d is incomplete`, t.Name, t.ID), err)
}

func (r *reader) platform(t *Thread, registers *target.Registers) error {
	activity, err := r.VM.Activity(t.VM)
	t.Status = activity.Status
	o := r.Heap.InHandle(t.VM.Object).As(heap.ThreadClass)
	err = errors.Join(err, r.describe(t, o))
	current := r.GC.Mounted(activity)
	err = errors.Join(err, r.walk(t, registers, current))
	if t.Mounted != nil {
		return errors.Join(err, r.readWait(t.Mounted, t.VM, current.As(heap.ThreadClass)))
	}
	return errors.Join(err, r.readWait(t, t.VM, o))
}

// walk reads a thread's frames. Those above the entry of a continuation belong to the virtual thread, if there is one.
func (r *reader) walk(t *Thread, registers *target.Registers, virtual heap.Object) error {
	top, doubt := r.unwinder.Top(t.VM, registers)
	if doubt != nil && (!r.LastTry || !errors.Is(doubt, heap.ErrUnsettled)) {
		return doubt
	}
	calls, carrierFrom, err := r.GC.Walk(r.unwinder, r.calls[:0], top, t.VM.Stack, r.reach(t.VM.Stack, top), virtual)
	if r.calls = calls; top.Interrupted && len(r.calls) > 0 {
		// The frame may have made room for a monitor and not yet filled it.
		r.calls[0].Monitors = slices.DeleteFunc(r.calls[0].Monitors, func(m hotspot.FrameMonitor) bool { return r.GC.Locked(m).Err() != nil })
	}
	frames, framesErr := r.frames(r.calls)
	if t.Frames = frames; top.Interrupted && len(frames) > 0 {
		frames[0] = new(*frames[0])
		frames[0].Uncertain = true
	}
	var nameErr error
	if carrierFrom >= 0 && !virtual.IsNull() {
		t.Mounted, nameErr = r.newVirtual(virtual)
		t.Mounted.State, t.Mounted.Detail, t.Mounted.Status = t.State, t.Detail, t.Status
		t.Mounted.Carrier, t.Mounted.CarrierID = t.Label(), t.ID
		t.Mounted.Frames, t.Frames = frames[:carrierFrom:carrierFrom], frames[carrierFrom:]
		nameErr = errors.Join(nameErr, r.addLocals(t.Mounted, calls[:carrierFrom], t.VM.Address))
		calls = calls[carrierFrom:]
	}
	return errors.Join(doubt, err, framesErr, nameErr, r.addLocals(t, calls, t.VM.Address))
}
