package hotspot_test

import (
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

func TestACopyIsWalkedAfterItsThreadHasEnded(t *testing.T) {
	jvmtest.Each(t, jvmtest.Set{"8", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := newScene(t, jdk.Start(t, jvmtest.Fixture{Class: "Initializing"})).vm
		threads, err := vm.Threads()
		check(t, err)
		found := 0
		for _, thread := range threads {
			if thread.Anchor.SP == 0 {
				continue
			}
			c, err := vm.CopyStack(vm.Target, thread, nil)
			check(t, err)
			want := methodsOfCopy(t, vm, c)
			if !slices.Contains(want, "<clinit>") {
				continue
			}
			found++
			const recordSize = 2048
			ended := vm.On(blanked{vm.Target, target.Range{Start: thread.Address, End: thread.Address.Add(recordSize)}})
			// The kernel's copies do not say whose they are.
			for _, c.Thread.Address = range []target.Address{thread.Address, 0} {
				if got := methodsOfCopy(t, ended, c); !slices.Equal(got, want) || got[len(got)-1] != "run" {
					t.Errorf("as the thread at %v: %v, want %v", c.Thread.Address, got, want)
				}
			}
		}
		if found != 1 {
			t.Errorf("%d threads are in an initializer", found)
		}
	})
}

func methodsOfCopy(t *testing.T, vm *hotspot.VM, c hotspot.StackCopy) (names []string) {
	t.Helper()
	replay, err := vm.Replay(nil)
	check(t, err)
	replay.Show(c)
	top, err := replay.Anchored(c.Thread.Anchor)
	check(t, err)
	calls, _, err := replay.Walk(nil, top, c.Thread.Stack)
	check(t, err)
	for _, call := range calls {
		names = append(names, call.Method.Name)
	}
	return names
}
