package stack_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/target"
)

// thread has a frame for each letter, innermost first. It waits for a monitor unless that is 0, and its first frames hold some.
func thread(name, calls string, awaited target.Address, held ...target.Address) *stack.Thread {
	t := &stack.Thread{Name: name}
	for _, letter := range calls {
		t.Frames = append(t.Frames, &stack.Frame{Class: "App", Method: string(letter)})
	}
	for i, a := range held {
		t.Frames[i].Monitors = []stack.Monitor{{Lock: stack.Lock{Address: a}, State: stack.Locked}}
	}
	if awaited != 0 {
		t.Awaits = &stack.Wait{Lock: stack.Lock{Address: awaited}, Kind: stack.OnMonitor}
	}
	return t
}

func folded(threads ...*stack.Thread) *stack.Dump {
	d := &stack.Dump{Threads: threads}
	d.Relate()
	d.Fold()
	return d
}

func TestRecursionIsFolded(t *testing.T) {
	for calls, want := range map[string]string{
		"":                       "[]",
		"xaaaay":                 "[]",
		"xaaaaay":                "[{2 6 [App.a] 0}]",
		"aaaaa":                  "[{1 5 [App.a] 0}]",
		"xababababy":             "[{3 9 [App.a App.b] 0}]",
		"xabbabaaaby":            "[{3 10 [App.b App.a] 0}]",
		"aaaaaxbbbbby":           "[{1 5 [App.a] 0} {7 11 [App.b] 0}]",
		"abxabyabzab":            "[]",
		"abcdefxabcdefy":         "[]",
		"abcdefabcdefabcdefabcx": "[{6 21 [App.a App.b App.c App.d App.e App.f] 0}]",
	} {
		deep := thread("deep", calls, 0)
		if got := fmt.Sprint(folded(deep).Recursions(deep)); got != want {
			t.Errorf("%s: %s, want %s", calls, got, want)
		}
	}
}

func TestAFoldHidesNoLockThatIsAwaited(t *testing.T) {
	deep := thread("deep", strings.Repeat("a", 11), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)
	if got, want := fmt.Sprint(folded(deep, thread("waiter", "w", 6)).Recursions(deep)), "[{1 5 [App.a] 4} {6 11 [App.a] 5}]"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func TestTheHeadOfAChainComesFirst(t *testing.T) {
	idle := thread("idle", "w", 1)
	idle.Awaits.Kind = stack.InWait
	d := folded(idle, thread("a", "w", 1), thread("b", "w", 1), thread("c", "w", 3), thread("middle", "xyz", 2, 9, 1, 1), thread("head", "h", 0, 2),
		thread("left", "lk", 4, 3, 5), thread("right", "r", 5, 4), thread("lost", "u", 6))
	var got []string
	for _, c := range d.Contended {
		line := fmt.Sprint(c.Names, " ", c.HeldUp)
		if c.Owner != nil {
			line += fmt.Sprint(" ", c.OwnerName, " ", c.OwnerAt.Method, c.LockedAt.Method)
		}
		got = append(got, line)
	}
	if want := []string{"[middle] 3 head hh", "[left] 3 right rr", "[right] 3 left lk", "[a b] 2 middle xz", "[c] 1 left ll", "[lost] 1"}; !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
	if g := d.Groups[0]; g.Count != 3 || len(g.Owners) != 2 || g.Owners[0].Name != "middle" || g.Owners[1].Name != "left" {
		t.Errorf("the largest group is %+v", g)
	}
}
