package stack

import (
	"errors"

	"github.com/jsa-tools/jsa/heap"
)

// virtualStatuses maps the names of VirtualThread's states, whose numbers change with the release,
// to threadStatus. Any other state is runnable.
var virtualStatuses = map[string]int64{
	"NEW": statusNew, "TERMINATED": statusTerminated, "PARKED": statusParked, "PINNED": statusParked, "TIMED_PARKED": statusTimedParked,
	"TIMED_PINNED": statusTimedParked, "BLOCKED": statusBlocked, "UNBLOCKED": statusBlocked, "WAIT": statusWaiting, "TIMED_WAIT": statusTimedWaiting,
}

// newVirtual starts the record of a virtual thread, which is always a daemon of normal priority.
func (r *reader) newVirtual(o heap.Object) (*Thread, error) {
	const normalPriority = 5
	t := &Thread{Virtual: true, Daemon: true, Priority: normalPriority, Object: o.Address, State: "UNKNOWN"}
	return t, r.identify(t, o.As(heap.ThreadClass))
}

// unmounted reads a virtual thread whose frames all lie in the heap.
func (r *reader) unmounted(o heap.Object) (*Thread, error) {
	t, err := r.newVirtual(o)
	status, statusErr := r.virtualStatus(o)
	t.State, t.Detail = statuses[status].state, statuses[status].detail
	var walkErr, framesErr, waitErr error
	r.calls, walkErr = r.GC.FrozenCalls(r.unwinder, r.calls[:0], o)
	t.Frames, framesErr = r.frames(r.calls)
	localsErr := r.addLocals(t, r.calls, 0)
	switch {
	case t.Detail == parking:
		waitErr = r.readBlocker(t, o.As(heap.ThreadClass))
	case status == statusBlocked && len(t.Frames) > 0 && len(t.Frames[0].Monitors) > 0:
		// It was taken off its carrier while it entered its latest monitor.
		t.Awaits = &Wait{Lock: t.Frames[0].Monitors[0].Lock, Kind: OnMonitor}
		t.Frames[0].Monitors[0].State = Entering
	case t.Detail == onMonitor:
		t.Awaits, waitErr = r.frozenWait(status == statusBlocked)
	}
	return t, errors.Join(err, statusErr, walkErr, framesErr, localsErr, waitErr)
}

// frozenWait finds the object on which an unmounted thread has called wait: the receiver of that call.
func (r *reader) frozenWait(woken bool) (*Wait, error) {
	for _, call := range r.calls {
		if call.Method.Class.Super != nil {
			break
		}
		if call.Receiver.Word != 0 {
			lock, err := lockOf(r.GC.Locked(call.Receiver))
			if woken {
				return &Wait{Lock: lock, Kind: OnMonitor, Reentering: true}, err
			}
			return &Wait{Lock: lock, Kind: InWait}, err
		}
	}
	return nil, nil
}

func (r *reader) virtualStatus(o heap.Object) (int64, error) {
	o = o.As(heap.VirtualThreadClass)
	state, err := o.Int("state")
	if err != nil {
		return statusRunnable, err
	}
	if r.virtualStates == nil {
		r.virtualStates = map[int64]int64{}
		for name, status := range virtualStatuses {
			if number, err := o.Int(name); err == nil {
				r.virtualStates[number] = status
			}
		}
	}
	if suspended, err := o.Int("SUSPENDED"); err == nil {
		state &^= suspended
	}
	if status, known := r.virtualStates[state]; known {
		return status, nil
	}
	return statusRunnable, nil
}
