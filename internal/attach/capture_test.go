package attach_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

const momentsSource = `
public class Moments {
    static Object late;

    static class Late extends java.util.ArrayList<String> implements Runnable {
        static int made;
        int number = ++made;
        String text = "late " + number;

        public void run() {}

        static Object make() {
            return new Late();
        }
    }

    public static void main(String[] args) throws Exception {
        Fixture.serve(words -> late = Late.make());
    }
}`

// moment is what a capture says.
type moment struct {
	text       string
	dominators *heap.Dominators
}

func TestACaptureIsKeptUntilItIsForgotten(t *testing.T) {
	jvmtest.Each(t, jvmtest.Matrix, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Moments", Source: momentsSource})
		// A guard is armed after the classes have been read ahead, and just before the stop.
		loadLate := sync.OnceFunc(func() { vm.Send(t, "make") })
		jvm, err := attach.OpenPID(procfs.PID(vm.PID), attach.Options{Guard: func(time.Duration) (func(), error) {
			loadLate()
			return func() {}, nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		defer jvm.Close()
		class, _ := expr.Parse("Moments$Late.made")
		if _, err := attach.Peek(jvm, func(v *attach.View) (expr.Result, error) { return class.Eval(v.Heap, "") }); !errors.Is(err, heap.ErrNoSuch) {
			t.Fatalf("the class must not be loaded yet: %v", err)
		}
		look := func() moment {
			m, err := attach.Analyse(t.Context(), jvm, attach.Want{Holders: true}, func(ix *heap.Index) (moment, error) {
				d, err := ix.Dominators(t.Context(), nil)
				return moment{readLate(t, ix), d}, err
			})
			if err != nil {
				t.Fatal(err)
			}
			return m
		}

		first, stops := look(), jvm.Report().Stops
		vm.Send(t, "make")
		if second := look(); first.text != "late 1" || second != first || jvm.Report().Stops != stops {
			t.Errorf("%v after %d stops, and then %v after %d", first, stops, second, jvm.Report().Stops)
		}
		if err := jvm.Forget(); err != nil {
			t.Fatal(err)
		}
		if third := look(); third.text != "late 2" || third.dominators == first.dominators || jvm.Report().Stops == stops || !jvm.Report().Complete {
			t.Errorf("after Forget: %v, %+v", third, jvm.Report())
		}
	})
}

// readLate asks for each kind of member of the class, and returns the text in its object.
func readLate(t *testing.T, ix *heap.Index) string {
	e, _ := expr.Parse("Moments.late")
	late, err := e.EvalObject(ix.Heap, "")
	if err != nil {
		t.Fatal(err)
	}
	text, textErr := late.Ref("text").Name()
	own, ownErr := late.Class.Interfaces()
	inherited, inheritedErr := late.Class.Super.Interfaces()
	// This takes the methods of the class.
	list, listErr := collections.NewReader(ix.Heap, 1).Read(late, 0, 0)
	if err := errors.Join(textErr, ownErr, inheritedErr, listErr); err != nil || list == nil || len(own) != len(inherited)+1 || !ix.Has(late.Ref("text").Address) {
		t.Fatalf("%v; the list %+v, with %d interfaces of which %d are inherited", err, list, len(own), len(inherited))
	}
	return text
}
