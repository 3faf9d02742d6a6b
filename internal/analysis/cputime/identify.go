package cputime

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// idleRenames is after how many readings the name of a thread that has not run is read again: another may have renamed it.
const idleRenames = 32

func (t *tracked) rests(reads int) bool { return t.CPU == 0 && (t.NativeID+reads)%idleRenames != 0 }

// identify brings names and kinds up to date. It drops the threads that ended before they could be told.
func (m *Meter) identify(alive []*tracked) (*hotspot.VM, []*tracked, error) {
	// A server has thousands of threads that sleep, and each record costs a page or two.
	unchanged := make(map[target.Address]*hotspot.Thread, len(alive))
	for _, t := range alive {
		if t.Java != nil && t.named && (t.Java.State == hotspot.ThreadBlocked || t.Java.State == hotspot.ThreadInNative) && t.rests(m.reads) {
			unchanged[t.Java.Address] = t.Java
		}
	}
	vm, listed, err := m.vm.RelistThreads(unchanged)
	if heap.IsBadData(err) {
		// The list was torn. New threads must wait for the next reading.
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
			if was == nil {
				others = append(others, t)
			}
			continue
		}
		if was == nil || was.Address != t.Java.Address {
			t.named, t.placed = false, false
		}
		if t.named && (moving || t.rests(m.reads)) {
			continue
		}
		if name, err := objects.InHandle(t.Java.Object).ThreadName(); err == nil {
			t.Name, t.named = name, !moving && !inPause(vm)
		} else if t.Name == "" {
			name, _ = procfs.Task{Process: m.pid, Thread: t.Task}.Name()
			t.Name = cmp.Or(name, fmt.Sprintf("thread %d", t.NativeID))
		}
		if t.Kind = Java; isService(*t.Java) {
			t.Kind = serviceKind(t.Name)
		}
	}
	m.identifyOthers(vm, listed, others)
	return vm, slices.DeleteFunc(alive, func(t *tracked) bool { return t.Kind == "" }), nil
}

// inPause reads past the cache. It is false where that fails.
func inPause(vm *hotspot.VM) bool {
	pausing, err := gc.Pausing(vm, vm.Target)
	return err == nil && pausing
}

// serviceKind is for a JavaThread that the JVM has made, and so has named.
func serviceKind(name string) Kind {
	switch {
	case strings.Contains(name, " Comp"), name == "Sweeper thread":
		return Compiler
	case strings.HasPrefix(name, "StringDedup"), strings.HasPrefix(name, "Surrogate Lock"):
		return GC
	}
	return VM
}
