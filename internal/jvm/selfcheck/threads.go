package selfcheck

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

// knownNames are those of the threads that every JVM starts with.
var knownNames = []string{"main", "Reference Handler", "Finalizer"}

// knownString finds the name of one of the first threads. The way there leads through a handle, the collector's
// references, object headers and field tables.
func knownString(src *gc.Source) (heap.Object, error) {
	threads, err := src.Threads()
	if err != nil {
		return heap.Object{}, err
	}
	var first error
	for _, t := range threads {
		name := src.Heap.InHandle(t.Object).Ref("name")
		text, err := name.Name()
		if slices.Contains(knownNames, text) {
			return name, nil
		}
		first = cmp.Or(first, err)
	}
	return heap.Object{}, cmp.Or(first, errors.New("no thread has one of the names that the JVM gives"))
}

func checkString(src *gc.Source) error {
	_, err := knownString(src)
	return err
}

// The stacks that are walked are few and shallow, so that the check is quick on any JVM.
const (
	mostStacks   = 16
	deepestStack = 64 << 10
)

// checkStacks walks threads that wait. A walk ends well only at an entry frame whose record names the thread.
func checkStacks(src *gc.Source) error {
	threads, err := src.Threads()
	if err != nil {
		return err
	}
	unwinder, err := src.Unwinder()
	if err != nil {
		return err
	}
	walked := 0
	for _, t := range threads {
		if t.State == hotspot.ThreadUnknown {
			return fmt.Errorf("thread %d is in an unknown state", t.ID)
		}
		waits := t.State == hotspot.ThreadBlocked || t.State == hotspot.ThreadInNative
		if !waits || t.Anchor.SP == 0 || walked == mostStacks || t.Stack.Contains(t.Anchor.SP) && t.Stack.End.Sub(t.Anchor.SP) > deepestStack {
			continue
		}
		if err := walk(unwinder, t); err == nil {
			walked++
		} else if !hasMoved(src.VM, t) {
			return fmt.Errorf("thread %d: %w", t.ID, err)
		}
	}
	if walked == 0 {
		return errors.New("no thread waits in a Java method")
	}
	return nil
}

func walk(unwinder *hotspot.Unwinder, t hotspot.Thread) error {
	top, err := unwinder.Anchored(t.Anchor)
	if err != nil {
		return err
	}
	calls, _, err := unwinder.Walk(nil, top, t.Stack)
	if err == nil && len(calls) == 0 {
		return errors.New("its stack has no method")
	}
	return err
}

// hasMoved reports whether a thread has left the place where it was seen.
func hasMoved(vm *hotspot.VM, t hotspot.Thread) bool {
	now, err := vm.On(vm.Target).Threads()
	return err == nil && !slices.Contains(now, t)
}
