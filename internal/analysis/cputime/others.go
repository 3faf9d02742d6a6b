package cputime

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// identifyOthers tells the JVM's own threads from those of libraries, by whether the JVM has a record of them.
func (m *Meter) identifyOthers(vm *hotspot.VM, java []hotspot.Thread, others []*tracked) {
	if !slices.ContainsFunc(others, func(t *tracked) bool { return !t.placed }) {
		return
	}
	own, unsearched := m.ownThreads(vm, java, others)
	for _, t := range others {
		if t.placed {
			continue
		}
		name, err := procfs.Task{Process: m.pid, Thread: t.Task}.Name()
		if err != nil {
			continue
		}
		switch i := slices.IndexFunc(own, func(o hotspot.OwnThread) bool { return o.ID == t.NativeID }); {
		case i >= 0:
			t.Name = cmp.Or(own[i].Name, name)
			t.Kind, t.placed = ownKind(t.Name, VM), true
		case unsearched[t.Task]:
			t.Name, t.Kind = name, ownKind(name, Native)
		default:
			// One that is seen for the first time may be too young to have a record.
			t.Name, t.Kind, t.placed = name, Native, t.Kind != ""
		}
	}
}

// ownThreads finds the records through the threads' stacks. From glibc 2.42 on, the mappings need not show where a stack
// begins. That leaves the stack pointers, which the kernel tells only of the threads that wait: the others are unsearched.
func (m *Meter) ownThreads(vm *hotspot.VM, java []hotspot.Thread, others []*tracked) (own []hotspot.OwnThread, unsearched map[procfs.PID]bool) {
	if !m.stacksHidden {
		own, _ = vm.FindOwnThreads(java)
		if m.stacksHidden = !slices.ContainsFunc(own, func(o hotspot.OwnThread) bool { return o.Name == hotspot.WatcherThreadName }); !m.stacksHidden {
			return own, nil
		}
	}
	unsearched = map[procfs.PID]bool{}
	var stackPointers []target.Address
	for _, t := range others {
		if t.placed && t.Kind == Native {
			continue
		}
		call, waits, _ := procfs.Task{Process: m.pid, Thread: t.Task}.Call()
		if unsearched[t.Task] = !waits; waits {
			stackPointers = append(stackPointers, call.SP)
		}
	}
	waiting, _ := vm.OwnThreads(stackPointers)
	return append(waiting, own...), unsearched
}

// collectorNames fits the names of all collectors' threads, also when the kernel has cut them.
var collectorNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(GC |G1 |ParGC |CMS |Gang worker|Concurrent Mark|Shen|StrDedup|String Dedup|RuntimeWorker|[XZ](Worker|Driver|Director|Stat|Uncommit|Unmapper))`)
})

// ownKind is for a thread that is no JavaThread.
func ownKind(name string, otherwise Kind) Kind {
	switch {
	case collectorNames().MatchString(name):
		return GC
	case name == hotspot.VMThreadName, strings.HasPrefix(name, "VM Peri"):
		return VM
	}
	return otherwise
}
