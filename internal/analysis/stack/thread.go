package stack

import (
	"cmp"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// The values of Thread.threadStatus, whose bits are those of JVMTI's thread state.
const (
	statusNew, statusTerminated, statusRunnable, statusSleeping = 0, 2, 5, 225
	statusWaiting, statusTimedWaiting, statusBlocked            = 401, 417, 1025
	statusParked, statusTimedParked                             = 657, 673
)

var statuses = map[int64]struct{ state, detail string }{
	statusNew: {"NEW", ""}, statusTerminated: {"TERMINATED", ""}, statusRunnable: {"RUNNABLE", ""}, statusSleeping: {"TIMED_WAITING", "sleeping"},
	statusWaiting: {"WAITING", onMonitor}, statusTimedWaiting: {"TIMED_WAITING", onMonitor}, statusBlocked: {"BLOCKED", onMonitor},
	statusParked: {"WAITING", parking}, statusTimedParked: {"TIMED_WAITING", parking},
}

// exportedStatuses has their names in the JVM's tables.
var exportedStatuses = func() map[string]int64 {
	exported := map[string]int64{}
	for name, status := range map[string]int64{
		"NEW": statusNew, "TERMINATED": statusTerminated, "RUNNABLE": statusRunnable, "SLEEPING": statusSleeping,
		"IN_OBJECT_WAIT": statusWaiting, "IN_OBJECT_WAIT_TIMED": statusTimedWaiting, "BLOCKED_ON_MONITOR_ENTER": statusBlocked,
		"PARKED": statusParked, "PARKED_TIMED": statusTimedParked,
	} {
		exported["JavaThreadStatus::"+name+"|java_lang_Thread::"+name] = status
	}
	return exported
}()

const (
	onMonitor, parking  = "on object monitor", "parking"
	ownableSynchronizer = "java.util.concurrent.locks.AbstractOwnableSynchronizer"
)

// StateOf returns the java.lang.Thread.State of a platform thread. In a JVM that runs, a collection can make it fail.
func StateOf(thread heap.Object) (string, error) {
	if thread = thread.As(heap.ThreadClass); thread.Has("holder") {
		thread = thread.Ref("holder")
	}
	status, err := thread.Int("threadStatus")
	if known, ok := statuses[status]; ok || err != nil {
		return known.state, err
	}
	return "", target.Errorf(target.ErrCorrupt, "%d is no state of a thread", status)
}

func (r *reader) identify(t *Thread, o heap.Object) (err error) {
	if t.ID, err = o.Int("tid"); err != nil {
		return err
	}
	const long = 256
	name := o.Ref("name")
	if t.Name = r.longNames[name.Address]; t.Name == "" && !name.IsNull() {
		if t.Name, err = name.Name(); len(t.Name) > long {
			r.longNames[name.Address] = t.Name
		}
	}
	return err
}

func (r *reader) describe(t *Thread, o heap.Object) error {
	t.Object, t.State = o.Address, "UNKNOWN"
	if o.IsNull() {
		// A thread that is attaching has no object yet.
		t.Name, t.State = "<no-name - thread is attaching>", "NEW"
		return nil
	}
	errs := [4]error{r.identify(t, o)}
	if o.Has("holder") {
		if o = o.Ref("holder"); o.IsNull() {
			t.State = "NEW"
			return errs[0]
		}
	}
	var status, daemon, priority int64
	status, errs[1] = o.Int("threadStatus")
	daemon, errs[2] = o.Int("daemon")
	priority, errs[3] = o.Int("priority")
	if known, ok := statuses[status]; ok && errs[1] == nil {
		t.State, t.Detail = known.state, known.detail
	}
	t.Daemon, t.Priority = daemon != 0, int(priority)
	return cmp.Or(errs[:]...)
}

// readWait reads what a thread waits for. record is its JavaThread or its carrier's, and o its object.
func (r *reader) readWait(t *Thread, record hotspot.Thread, o heap.Object) error {
	entering, waiting, err := r.VM.Monitors(record)
	var wait *Wait
	switch {
	case err != nil:
		return err
	case entering.Address != 0:
		wait = &Wait{Kind: OnMonitor, Monitor: entering}
	case waiting.Address != 0 && t.State == "BLOCKED":
		wait = &Wait{Kind: OnMonitor, Monitor: waiting}
	case waiting.Address != 0:
		wait = &Wait{Kind: InWait, Monitor: waiting}
	case t.Detail == parking:
		return r.readBlocker(t, o)
	case mayAwaitClass(t, record) && t.Status == hotspot.StatusOnCondition:
		return r.readNotedClass(t, record)
	default:
		return nil
	}
	if wait.Lock, err = lockOf(r.Heap.InHandle(wait.Monitor.Object)); wait.Address == 0 {
		return err
	}
	if t.Awaits = wait; wait.Kind == OnMonitor {
		markEntering(t, waiting.Address != 0)
	} else if wait.Class == "[I" && mayAwaitClass(t, record) {
		err = r.readInitLock(t)
	}
	return err
}

func (r *reader) readBlocker(t *Thread, o heap.Object) error {
	blocker := o.Ref("parkBlocker")
	lock, err := lockOf(blocker)
	if lock.Address == 0 {
		return err
	}
	if t.Awaits = (&Wait{Lock: lock, Kind: Parked}); blocker.Class.Extends(ownableSynchronizer) {
		owner := blocker.As(ownableSynchronizer).Ref(ownerField)
		t.Awaits.ownerObject, err = owner.Address, owner.Err()
	}
	if err == nil && t.Awaits.ownerObject == 0 && blocker.Class.Extends(readWriteSync) && wantsWriteLock(t) {
		if t.Awaits.HoldsReadLock, err = r.holdsReadLock(o, blocker); t.Awaits.HoldsReadLock {
			t.Awaits.ownerObject = o.Address
		}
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
