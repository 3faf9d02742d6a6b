package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type referrersResult struct {
	Address   string
	Reachable bool
	Referrers []struct {
		Kind, Strength, Class, Via, Root string
		Conservative                     bool
		References, Objects              int64
		Examples                         []struct {
			Address string
			Index   int
		}
	}
}

func checkPointed(t *testing.T, target string) {
	t.Helper()
	result := jvmtest.JSON[referrersResult](t, "referrers", "Pointed.ONE", target)
	var got []string
	for _, r := range result.Referrers {
		// A native frame may have a stale word, and says so.
		if r.Conservative && strings.Contains(r.Root, "java.lang.Thread.sleep") {
			continue
		}
		got = append(got, fmt.Sprint(r.References, " in ", r.Objects, " ", r.Kind, " ", r.Strength, " ", r.Class, " ", r.Via, r.Root))
	}
	want := []string{
		"1000 in 1000 field strong Pointed$Order target",
		"2 in 1 element strong [LPointed$Target; [*]",
		"1 in 1 static strong Pointed Pointed.ONE",
		"1 in 1 field strong Pointed$Derived super.held",
		"1 in 1 field final java.lang.ref.Finalizer referent",
		"1 in 1 field phantom java.lang.ref.PhantomReference referent",
		"1 in 1 field soft java.lang.ref.SoftReference referent",
		"1 in 1 field weak java.lang.ref.WeakReference referent",
		`1 in 0 root strong  thread "worker" in Pointed.sleepWith()`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("in %s:\n%s", target, diff)
	}
	order, array := result.Referrers[0].Examples[2], result.Referrers[1].Examples[0]
	for _, expr := range []string{order.Address + ".target", fmt.Sprintf("%s[%d]", array.Address, array.Index)} {
		if back := jvmtest.JSON[referrersResult](t, "referrers", expr, target).Address; back != result.Address {
			t.Errorf("in %s, %s leads to %s, want %s", target, expr, back, result.Address)
		}
	}
}

func TestReferrersOfEveryKind(t *testing.T) {
	t.Parallel()
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25"}, []jvmtest.Collector{jvmtest.Serial, jvmtest.G1, jvmtest.GenZGC}, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Pointed", Flags: jdk.Flags(gc, uncollected(gc)...)})
		checkPointed(t, vm.Target())
		snapshot, dump := filepath.Join(t.TempDir(), "snapshot"), filepath.Join(t.TempDir(), "dump.hprof")
		jvmtest.Text(t, "snapshot", vm.Target(), "-o", snapshot)
		checkPointed(t, snapshot)
		vm.Jcmd(t, "GC.heap_dump", dump)
		checkPointed(t, dump)
	})
}

func TestReferrersAsText(t *testing.T) {
	t.Parallel()
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Pointed", Flags: jdk.Flags(jvmtest.Serial, uncollected(jvmtest.Serial)...)})
	checkMentions(t, jvmtest.Text(t, "referrers", "Pointed.ONE", vm.Target()),
		" references to Pointed$Target at 0x", "1,000  Pointed$Order.target ", " …\n", "Pointed$Target[*] (in 1 array)", "[1]\n", "static field Pointed.ONE",
		"Pointed$Derived.super.held", "WeakReference.referent (weak)", `thread "worker" in Pointed.sleepWith() (conservative)`)
	checkMentions(t, jvmtest.Text(t, "referrers", "Pointed$Order.class", "--loader", "app", vm.Target()),
		"references to class Pointed$Order", "1,000  its instances", "classes and constants of ")
	text := jvmtest.Text(t, "referrers", "Pointed.ONE", "--top", "1", "--examples", "0", vm.Target())
	if checkMentions(t, text, " more referrers"); strings.Count(text, "0x") != 1+1000 || strings.Contains(text, "…") {
		t.Errorf("want every order's address in:\n%s", text)
	}

	dropped := jvmtest.JSON[referrersResult](t, "referrers", "Pointed.dropped", vm.Target())
	vm.Send(t, "drop")
	checkMentions(t, jvmtest.Text(t, "referrers", dropped.Address, vm.Target()), "Nothing reaches "+dropped.Address)
	for _, expr := range []string{"Pointed.dropped", "Pointed.absent", "0x1000"} {
		jvmtest.Fails(t, 5, "referrers", expr, vm.Target())
	}
	jvmtest.Fails(t, 2, "referrers", "Pointed.ONE", "--examples", "-1", vm.Target())
}

func TestReferrersInAVirtualThread(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"21", "25"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Pointed", Args: []string{"virtual"}, Flags: jdk.Flags(jvmtest.Serial, uncollected(jvmtest.Serial)...)})
		checkMentions(t, jvmtest.Text(t, "referrers", "Pointed.IN_VIRTUAL", vm.Target()), "frames of virtual threads (conservative)")
	})
}
