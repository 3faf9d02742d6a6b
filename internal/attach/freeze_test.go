package attach_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestNothingCostsAFrozenSessionItsIndex(t *testing.T) {
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Still"})
	file := filepath.Join(t.TempDir(), "still.hprof")
	vm.Jcmd(t, "GC.heap_dump", file)
	for kind, name := range map[string]string{"process": vm.Target(), "heap dump": file} {
		t.Run(kind, func(t *testing.T) {
			ctx := t.Context()
			jvm, err := attach.Open(t.Context(), name, attach.Options{ManyQuestions: true})
			if err != nil {
				t.Fatal(err)
			}
			defer jvm.Close()
			if _, err := jvm.Freeze(ctx); err != nil || jvm.IsLive() {
				t.Fatalf("live: %t, %v", jvm.IsLive(), err)
			}
			// Even the first question, which builds the index, may fail.
			var first *heap.Index
			failure := errors.New("no answer")
			if _, err := attach.Analyse(ctx, jvm, attach.Want{}, func(ix *heap.Index) (int, error) {
				first = ix
				return 0, failure
			}); !errors.Is(err, failure) {
				t.Fatal(err)
			}
			cancelled, cancel := context.WithCancel(ctx)
			cancel()
			_, gaveUp := attach.Analyse(cancelled, jvm, attach.Want{Scope: heap.Weak, MemoryPerByte: 2}, func(*heap.Index) (int, error) { return 0, heap.GaveUp(cancelled) })
			_, dumpErr := dump.Take(ctx, jvm, io.Discard, dump.Options{})
			_, reportErr := report.Take(ctx, jvm, report.Usual, nil)
			_, stackErr := stack.Take(ctx, jvm, stack.Query{Locks: !jvm.IsDump()})
			if !jvm.IsDump() {
				_, err = jvm.Snapshot(ctx, io.Discard, nil)
			}
			if err := errors.Join(dumpErr, reportErr, stackErr, err, jvm.Forget()); err != nil || gaveUp == nil {
				t.Fatalf("%v; after the cancel: %v", err, gaveUp)
			}
			jvm.Warn("of an earlier question")
			jvm.NextQuestion("")
			last, err := attach.Analyse(ctx, jvm, attach.Want{}, func(ix *heap.Index) (*heap.Index, error) { return ix, nil })
			if r := jvm.Report(); err != nil || last != first || r.Stops > 0 || len(r.Warnings) > 0 {
				t.Errorf("the same index: %t; %+v, %v", last == first, r, err)
			}
		})
	}
}
