package suspects

import (
	"context"
	"errors"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
)

var want = attach.Want{Scope: heap.Live, Holders: true}

// OptionsFor returns the options that suit a JVM.
func OptionsFor(jvm *attach.Session, progress heap.Progress) Options {
	return Options{MaxHeap: jvm.Settings().MaxHeap, Progress: progress}
}

// Take is Of for a JVM.
func Take(ctx context.Context, jvm *attach.Session, progress heap.Progress) (Result, error) {
	return attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (Result, error) { return Of(ctx, ix, OptionsFor(jvm, progress)) })
}

// Compare is Since for two targets, of which it holds one at a time.
func Compare(ctx context.Context, earlier, later census.Target, progress heap.Progress) (Result, error) {
	if fieldmodel.Current(earlier.Settings()) != fieldmodel.Current(later.Settings()) {
		later.Warn("its pointers, headers or alignment differ from A's, so equal objects differ in size")
	}
	baseline, err := attach.Analyse(ctx, earlier.Session, want, func(ix *heap.Index) (Baseline, error) {
		return BaselineOf(ctx, ix, Options{Progress: progress})
	})
	if err = errors.Join(err, earlier.Forget()); err != nil {
		return Result{}, fmt.Errorf("%s: %w", earlier.Name, err)
	}
	r, err := attach.Analyse(ctx, later.Session, want, func(ix *heap.Index) (Result, error) {
		return Since(ctx, baseline, ix, OptionsFor(later.Session, progress))
	})
	if err != nil {
		return r, fmt.Errorf("%s: %w", later.Name, err)
	}
	return r, nil
}
