package hotspot

import "github.com/jsa-tools/jsa/internal/vmstructs"

// Activity is what a thread dump shows of a JavaThread beside its frames.
type Activity struct {
	// Status is the state of the OSThread, in jstack's words.
	Status string
	// Current refers to the virtual thread that is mounted, or else to the thread's own object. It is 0 before JDK 19.
	Current OopSlot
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

var osThreadStates = []string{
	"allocated", "initialized", "runnable", "waiting for monitor entry", StatusOnCondition, "in Object.wait()", "at breakpoint", "sleeping", "zombie",
}

// Activity reads what a thread is doing.
func (vm *VM) Activity(t Thread) (Activity, error) {
	e, err := vm.activity()
	if err != nil {
		return Activity{}, err
	}
	const intSize = 4
	r, a := vm.Reader(), Activity{Status: "unknown state"}
	if os := r.Pointer(t.Address, e.OSThread); os != 0 {
		a.ID = int(r.IntAt(e.ID.In(os), intSize))
		at := e.AfterState.In(os) - intSize
		if e.State.Exists() {
			at = e.State.In(os)
		}
		if state := r.UintAt(at, intSize); state < uint64(len(osThreadStates)) {
			a.Status = osThreadStates[state]
		}
	}
	if e.Current.Exists() {
		a.Current = slot(r, e.Current.In(t.Address), true)
	}
	return a, r.Err()
}
