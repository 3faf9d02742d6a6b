package trace

import (
	"strconv"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// virtualID is a virtual thread's Thread.threadId(). HotSpot's probes pass that of its carrier.
type virtualID uint64

func (id virtualID) field() Field {
	return Field{"virtual_thread_id", strconv.FormatUint(uint64(id), 10)}
}

// caller is a Java thread: a virtual one, or else a thread of the kernel's.
type caller struct {
	virtual virtualID
	kernel  int
}

type mountEntries struct {
	OSThread vmstructs.Field `vm:"JavaThread::_osthread" kind:"pointer"`
	KernelID vmstructs.Field `vm:"OSThread::_thread_id" kind:"integer"`
	// Carrier and Mounted are handles. They name the same object unless a virtual thread runs.
	Carrier vmstructs.Field `vm:"JavaThread::_threadObj" kind:"pointer|handle"`
	Mounted vmstructs.Field `vm:"JavaThread::_vthread,optional" kind:"handle"`
	// MountedID is there from JDK 24.
	MountedID vmstructs.Field `vm:"JavaThread::_monitor_owner_id,optional" kind:"integer"`
}

// idInThread is where a Thread has its id on JDK 19 to 23. Each event checks that on the carrier.
const idInThread target.Size = 24

// callers tells which thread a method probe has fired for. It is empty for a JVM that has no virtual threads.
type callers []threadPlace

// threadPlace holds the names of the arguments that were read through one guess at the JavaThread.
type threadPlace struct{ kernelID, mountedID, carrierID, mounted, carrier string }

// watchCallers adds what callers.at needs to probes in functions that Java code calls directly.
func watchCallers(s *Session, probes []Probe) (c callers, err error) {
	e, err := vmstructs.Bind[mountEntries](s.Tables)
	if err != nil || !e.Mounted.Exists() {
		return nil, err
	}
	add := func(name string, value uprobe.Operand) string {
		name += strconv.Itoa(len(c))
		for _, p := range probes {
			for i := range p.sites {
				p.sites[i].add(parameter{name, address}, value)
			}
		}
		return name
	}
	// Java code keeps its JavaThread in r15. A function that needs that register saves it first.
	for _, thread := range []uprobe.Operand{uprobe.Register("r15"), uprobe.Register("rbp").Below(pointerSize).Load(0, pointerSize)} {
		place := threadPlace{kernelID: add("kernel_id", thread.Load(e.OSThread.Offset, pointerSize).Load(e.KernelID.Offset, 4))}
		if e.MountedID.Exists() {
			place.mountedID = add("mounted_id", thread.Load(e.MountedID.Offset, 8))
		} else {
			mounted, carrier := thread.Load(e.Mounted.Offset, pointerSize).Load(0, pointerSize), thread.Load(e.Carrier.Offset, pointerSize).Load(0, pointerSize)
			place.mounted, place.mountedID = add("mounted", mounted), add("mounted_id", mounted.Load(idInThread, 8))
			place.carrier, place.carrierID = add("carrier", carrier), add("carrier_id", carrier.Load(idInThread, 8))
		}
		c = append(c, place)
	}
	return c, nil
}

// at returns the thread of a hit, if that can be told.
func (c callers) at(h Hit) (thread caller, known bool) {
	platform := caller{kernel: h.Thread}
	carrierID, _ := h.Number("thread_id")
	// A thread has no id while it makes its own Thread object.
	if len(c) == 0 || carrierID == 0 {
		return platform, true
	}
	for _, place := range c {
		if id, _ := h.Number(place.kernelID); id != uint64(h.Thread) {
			continue
		}
		if mounted, ok := h.Number(place.mounted); ok {
			if carrier, _ := h.Number(place.carrier); carrier == mounted {
				return platform, true
			}
			// This fails under generational ZGC, whose references are no addresses.
			if id, _ := h.Number(place.carrierID); id != carrierID {
				break
			}
		}
		id, _ := h.Number(place.mountedID)
		if id == carrierID {
			return platform, true
		}
		return caller{virtual: virtualID(id)}, id != 0
	}
	return caller{}, false
}
