package hotspot

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Monitor is an inflated lock.
type Monitor struct {
	Address target.Address
	Object  heap.Handle
	// Owner is, where it says anything, the address of a JavaThread or, from JDK 24 on, a thread's
	// Java id. A monitor that began as a thin lock names its owner in other ways, so frames are the better source.
	Owner uint64
}

type monitorEntries struct {
	Entering vmstructs.Field `vm:"JavaThread::_current_pending_monitor" kind:"pointer"`
	Waiting  vmstructs.Field `vm:"JavaThread::_current_waiting_monitor" kind:"pointer"`
	Object   vmstructs.Field `vm:"ObjectMonitor::_object" kind:"pointer|handle"`
	Owner    vmstructs.Field `vm:"ObjectMonitor::_owner" kind:"pointer|integer"`
}

// Monitors returns the monitor that a thread is trying to enter, and the one on which it has
// called wait. Each has the address 0 if there is none.
func (vm *VM) Monitors(t Thread) (entering, waiting Monitor, err error) {
	r := vm.Reader()
	e := vm.monitor(r)
	read := func(f vmstructs.Field) Monitor {
		at := r.Pointer(t.Address, f)
		if at == 0 {
			return Monitor{}
		}
		return Monitor{Address: at, Object: slot(r, e.Object.In(at), vm.Version.Feature >= sinceMonitorHandle), Owner: r.UintAt(e.Owner.In(at), 8)}
	}
	entering, waiting = read(e.Entering), read(e.Waiting)
	return entering, waiting, r.Err()
}
