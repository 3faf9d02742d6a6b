package cputime

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// idleRenames is after how many readings the name of a thread that has not run is read again: another may have renamed it.
const idleRenames = 32

// identify brings names and kinds up to date. It drops the threads that ended before they could be told.
func (m *Meter) identify(alive []*tracked) (*hotspot.VM, []*tracked, error) {
	vm, listed, err := m.vm.RunningThreads()
	if heap.IsBadData(err) {
		// The list was torn. The time of new threads waits for the next reading.
		return vm, slices.DeleteFunc(alive, func(t *tracked) bool { return t.Kind == "" }), nil
	} else if err != nil {
		return nil, nil, err
	}
	byID := make(map[int]*hotspot.Thread, len(listed))
	for i := range listed {
		byID[listed[i].ID] = &listed[i]
	}
	isService, objects, moving := vm.ServiceThreads(listed), gc.New(vm).Heap, inPause(vm)
	var others []*tracked
	for _, t := range alive {
		was := t.Java
		if t.Java = byID[t.NativeID]; t.Java == nil {
			// One that has just left the list is ending, or else will be told at the next reading.
			if was == nil && !t.placed {
				others = append(others, t)
			}
			continue
		}
		if was == nil || was.Address != t.Java.Address {
			t.named, t.placed = false, false
		}
		if t.named && (moving || t.CPU == 0 && (t.NativeID+m.reads)%idleRenames != 0) {
			continue
		}
		if name, err := objects.InHandle(t.Java.Object).ThreadName(); err == nil {
			t.Name, t.named = name, !moving && !inPause(vm)
		} else if t.Name == "" {
			t.Name = m.kernelName(t)
		}
		if t.Kind = Java; isService(*t.Java) {
			t.Kind = serviceKind(t.Name)
		}
	}
	m.identifyOthers(vm, others)
	return vm, slices.DeleteFunc(alive, func(t *tracked) bool { return t.Kind == "" }), nil
}

// identifyOthers tells the JVM's own threads from those of libraries. The way to the JVM's record of a thread starts at its
// stack pointer, which the kernel shows only while it waits. Until then the kernel's name for it has to do.
func (m *Meter) identifyOthers(vm *hotspot.VM, threads []*tracked) {
	var waiting []*tracked
	var stackPointers []target.Address
	for _, t := range threads {
		task := procfs.Task{Process: m.pid, Thread: t.Task}
		if _, err := task.Name(); err != nil {
			continue
		}
		t.Name = m.kernelName(t)
		t.Kind = ownKind(t.Name, Native)
		if call, waits, _ := task.Call(); waits {
			waiting, stackPointers = append(waiting, t), append(stackPointers, call.SP)
		}
	}
	own, _ := vm.OwnThreads(stackPointers)
	for i, o := range own {
		t := waiting[i]
		if t.placed, t.Kind = true, Native; o.Address != 0 {
			t.Name = cmp.Or(o.Name, t.Name)
			t.Kind = ownKind(t.Name, VM)
		}
	}
}

func (m *Meter) kernelName(t *tracked) string {
	name, _ := procfs.Task{Process: m.pid, Thread: t.Task}.Name()
	return cmp.Or(name, fmt.Sprintf("thread %d", t.NativeID))
}

// serviceKind is for a JavaThread that the JVM has made, and so has named.
func serviceKind(name string) Kind {
	switch {
	case strings.Contains(name, " Compiler"), name == "Sweeper thread":
		return Compiler
	case strings.HasPrefix(name, "StringDedup"), strings.HasPrefix(name, "Surrogate Lock"):
		return GC
	}
	return VM
}

// collectorNames fits the names of all collectors' threads, also when the kernel has cut them.
var collectorNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(GC |G1 |ParGC |CMS |Gang worker|Concurrent Mark|Shenandoah|StrDedup|String Dedup|RuntimeWorker|[XZ](Worker|Driver|Director|Stat|Uncommit|Unmapper))`)
})

// ownKind is for a thread that is no JavaThread.
func ownKind(name string, otherwise Kind) Kind {
	switch {
	case collectorNames().MatchString(name):
		return GC
	case name == hotspot.VMThreadName, strings.HasPrefix(name, "VM Periodic"):
		return VM
	}
	return otherwise
}
