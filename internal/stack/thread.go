package stack

import (
	"errors"

	"github.com/jsa-tools/jsa/heap"
)

// statuses decodes Thread.threadStatus, whose bits are those of JVMTI's thread state.
var statuses = map[int64]struct{ state, detail string }{
	0: {"NEW", ""}, 2: {"TERMINATED", ""}, 5: {"RUNNABLE", ""}, 225: {"TIMED_WAITING", "sleeping"},
	401: {"WAITING", onMonitor}, 417: {"TIMED_WAITING", onMonitor}, 1025: {"BLOCKED", onMonitor},
	657: {"WAITING", parking}, 673: {"TIMED_WAITING", parking},
}

const (
	onMonitor, parking  = "on object monitor", "parking"
	maxName             = 4096
	ownableSynchronizer = "java.util.concurrent.locks.AbstractOwnableSynchronizer"
)

// as returns the object with only the fields of one of its superclasses, since a subclass may reuse their names.
func as(o heap.Object, class string) heap.Object {
	for c := o.Class; c != nil; c = c.Super {
		if c.Name == class {
			o.Class = c
		}
	}
	return o
}

func (r *reader) threadObject(t *Thread) heap.Object {
	return as(r.Heap.InSlot(t.VM.Object), "java.lang.Thread")
}

func (r *reader) describe(t *Thread) error {
	o := r.threadObject(t)
	t.Object, t.State = o.Address, "UNKNOWN"
	if o.IsNull() {
		// A thread that is attaching has no object yet.
		t.Name, t.State = "<no-name - thread is attaching>", "NEW"
		return nil
	}
	var errs [5]error
	if name := o.Ref("name"); !name.IsNull() {
		t.Name, _, errs[0] = name.Text(maxName)
	}
	t.ID, errs[1] = o.Int("tid")
	if o.Has("holder") {
		if o = o.Ref("holder"); o.IsNull() {
			t.State = "NEW"
			return errors.Join(errs[:]...)
		}
	}
	var status, daemon, priority int64
	status, errs[2] = o.Int("threadStatus")
	daemon, errs[3] = o.Int("daemon")
	priority, errs[4] = o.Int("priority")
	if known, ok := statuses[status]; ok && errs[2] == nil {
		t.State, t.Detail = known.state, known.detail
	}
	t.Daemon, t.Priority = daemon != 0, int(priority)
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) readWait(t *Thread) error {
	entering, waiting, err := r.VM.Monitors(t.VM)
	wait := &Wait{}
	switch {
	case err != nil:
		return err
	case entering.Address != 0:
		wait.Kind, wait.monitor = OnMonitor, entering
	case waiting.Address != 0 && t.State == "BLOCKED":
		wait.Kind, wait.monitor = OnMonitor, waiting
	case waiting.Address != 0:
		wait.Kind, wait.monitor = InWait, waiting
	case t.Detail != parking:
		return nil
	}
	o := r.Heap.InSlot(wait.monitor.Object)
	if wait.Kind == "" {
		wait.Kind, o = Parked, r.threadObject(t).Ref("parkBlocker")
		if o.Class.Extends(ownableSynchronizer) {
			wait.ownerObject = as(o, ownableSynchronizer).Ref("exclusiveOwnerThread").Address
		}
	}
	if wait.Lock, err = lockOf(o); wait.Address == 0 {
		return err
	}
	t.Awaits = wait
	if wait.Kind == OnMonitor {
		markEntering(t, waiting.Address != 0)
	}
	return err
}

// markEntering changes the latest entry for the awaited monitor, which a frame lists before it has the lock.
func markEntering(t *Thread, afterWait bool) {
	if afterWait {
		t.Awaits.Reentering = true
		return
	}
	for _, f := range t.Frames {
		for i, m := range f.Monitors {
			if m.Address == t.Awaits.Address {
				f.Monitors[i].State = Entering
				return
			}
		}
	}
}
