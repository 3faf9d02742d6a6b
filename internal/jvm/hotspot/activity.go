package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Activity is what a thread dump shows of a JavaThread beside its frames.
type Activity struct {
	// Status is the state of the OSThread, in jstack's words.
	Status string
	// Current refers to the virtual thread that is mounted, or else to the thread's own object. It is 0 before JDK 19.
	Current heap.Handle
	// ID is as a Thread's.
	ID int
}

type activityEntries struct {
	OSThread vmstructs.Field `vm:"JavaThread::_osthread" kind:"pointer"`
	ID       vmstructs.Field `vm:"OSThread::_thread_id" kind:"integer"`
	State    vmstructs.Field `vm:"OSThread::_state,optional" kind:"integer"`
	// JDK 8 does not export the state, which is the int before this one.
	AfterState vmstructs.Field `vm:"OSThread::_interrupted|OSThread::_state" kind:"integer"`
	Current    vmstructs.Field `vm:"JavaThread::_vthread,optional" kind:"handle"`
}

// StatusOnCondition is the Status of a thread that sleeps, is parked, or waits on a monitor of C++.
const StatusOnCondition = "waiting on condition"

// osThreadStates is in the order of JDK 8 and 9, which do not export the numbers.
var osThreadStates = []struct{ constant, status string }{
	{"ALLOCATED", "allocated"}, {"INITIALIZED", "initialized"}, {"RUNNABLE", "runnable"},
	{"MONITOR_WAIT", "waiting for monitor entry"}, {"CONDVAR_WAIT", StatusOnCondition}, {"OBJECT_WAIT", "in Object.wait()"},
	{"BREAKPOINTED", "at breakpoint"}, {"SLEEPING", "sleeping"}, {"ZOMBIE", "zombie"},
}

func readOSThreadStates(tables *vmstructs.Tables) map[int64]string {
	statuses, exported := map[int64]string{}, tables.Constant("RUNNABLE").Exists()
	for i, state := range osThreadStates {
		if c := tables.Constant(state.constant); c.Exists() || !exported {
			statuses[c.Or(int64(i))] = state.status
		}
	}
	return statuses
}

// Activity reads what a thread is doing.
func (vm *VM) Activity(t Thread) (Activity, error) {
	const intSize = 4
	r, a := vm.Reader(), Activity{Status: "unknown state"}
	e := vm.activity(r)
	if os := r.Pointer(t.Address, e.OSThread); os != 0 {
		a.ID = int(r.IntAt(e.ID.In(os), intSize))
		at := e.AfterState.In(os) - intSize
		if e.State.Exists() {
			at = e.State.In(os)
		}
		if status, known := vm.osThreadStates[r.IntAt(at, intSize)]; known {
			a.Status = status
		}
	}
	if e.Current.Exists() {
		a.Current = slot(r, e.Current.In(t.Address), true)
	}
	return a, r.Err()
}
