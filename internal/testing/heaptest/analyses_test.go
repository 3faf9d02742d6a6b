package heaptest_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

// analysis returns its answer about an object, or about the class heaptest.RandomNode, as text.
type analysis struct {
	name string
	run  func(ctx context.Context, ix *heap.Index, object target.Address) (string, error)
	// steps is set where a heap.Stage watches the context, so that a larger heap is sure to bring more looks at it.
	steps bool
}

// analyses is all that runs on an index. The tests here are of what they have in common.
var analyses = []analysis{
	{"retained", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		return text(holders.TreeOf(ctx, ix, holders.Query{}, holders.Limits{Depth: 4, Width: 10}))
	}, true},
	{"suspects", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		// A full heap has suspects of any size.
		return text(suspects.Of(ctx, ix, suspects.Options{MaxHeap: 1}))
	}, true},
	{"footprint", func(ctx context.Context, ix *heap.Index, object target.Address) (string, error) {
		return text(holders.FootprintIn(ctx, ix, holders.Query{Object: &expr.Expr{Address: object, HasAddress: true}}, 0))
	}, true},
	{"path", func(ctx context.Context, ix *heap.Index, object target.Address) (string, error) {
		subject, _ := holders.ParseSubject(object.String())
		return text(holders.PathsIn(ctx, ix, subject, holders.Query{}, 0))
	}, true},
	{"referrers", func(ctx context.Context, ix *heap.Index, object target.Address) (string, error) {
		return text(holders.ReferrersIn(ctx, ix, holders.Query{Object: &expr.Expr{Address: object, HasAddress: true}}, holders.ReferrerLimits{}))
	}, true},
	{"merged paths", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		subject, _ := holders.ParseSubject(heaptest.RandomNode)
		return text(holders.PathsIn(ctx, ix, subject, holders.Query{}, 0))
	}, true},
	{"duplicates", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		return text(waste.Of(ctx, ix, 0))
	}, false},
	{"histo", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		return text(census.In(ctx, ix).Histogram())
	}, false},
	{"instances", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		name, _ := classname.Parse("java.lang.Class")
		return text(census.In(ctx, ix).Instances(ctx, census.Query{Class: name}))
	}, true},
	{"estimate", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		return text(estimate.Of(ctx, ix, fieldmodel.JVM{Format: ix.Format, Release: ix.Release, MaxHeap: 1 << 30}, 0))
	}, true},
	{"dump", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		sum := sha256.New()
		_, err := dump.Write(ctx, ix, dump.Moment{}, sum, dump.Options{})
		return fmt.Sprintf("%x", sum.Sum(nil)), err
	}, false},
}

func text[T any](result T, err error) (string, error) {
	encoded, _ := json.Marshal(result)
	return string(encoded), err
}

// fuse is a context that ends at a given look at it, or never if that is 0.
type fuse struct {
	context.Context
	end   context.CancelFunc
	at    int64
	looks atomic.Int64
}

func newFuse(t *testing.T, at int64) *fuse {
	ctx, cancel := context.WithCancel(t.Context())
	return &fuse{Context: ctx, end: cancel, at: at}
}

func (f *fuse) Err() error {
	if f.looks.Add(1) == f.at {
		f.end()
	}
	return f.Context.Err()
}

func ring(b *heaptest.Builder, node *heap.Class, length int) target.Address {
	last := b.Instance(node)
	head := last
	for range length {
		head = b.Instance(node, head)
	}
	b.Set(last, "next", head)
	return head
}

// chain builds two rings of nodes, one of them held weakly, and returns the node that is farthest from the strong root.
func chain(length int) (*heaptest.Builder, target.Address) {
	b := heaptest.New(heaptest.Compressed)
	node := b.Class(heaptest.RandomNode, "next")
	head := b.Static("app.Main.HEAD", ring(b, node, length))
	last := b.Objects[slices.IndexFunc(b.Objects, func(o *heaptest.Object) bool { return o.Class == node && o.Links[0].To == head })].Address
	b.Root(heap.RootWeak, ring(b, node, length))
	return b, last
}

func TestEachAnalysisStopsWhenItsContextEnds(t *testing.T) {
	small, smallEnd := chain(10)
	large, largeEnd := chain(66_000)
	tracing := analysis{"index", func(ctx context.Context, ix *heap.Index, _ target.Address) (string, error) {
		weak, err := ix.Index(ctx, heap.Weak)
		if err != nil {
			return "", err
		}
		return text(weak.Len(), nil)
	}, true}
	for _, a := range append(analyses, tracing) {
		t.Run(a.name, func(t *testing.T) {
			ended, few, many := newFuse(t, 0), newFuse(t, 0), newFuse(t, 0)
			ended.end()
			ix := small.Index(t, heap.Live)
			if _, err := a.run(ended, ix, smallEnd); !errors.Is(err, target.ErrTimeLimit) || !errors.Is(err, context.Canceled) {
				t.Errorf("with a context that has ended: %v", err)
			}
			_, errSmall := a.run(few, ix, smallEnd)
			want, err := a.run(many, large.Index(t, heap.Live), largeEnd)
			if errSmall != nil || err != nil || a.steps && many.looks.Load() <= few.looks.Load() {
				t.Fatalf("%v, %v; %d looks at the context in a small heap, and %d in a large one", errSmall, err, few.looks.Load(), many.looks.Load())
			}
			// How often the cores look depends on how they share the work, so a late look may never come.
			for at, looks := int64(1), many.looks.Load(); at <= looks; at += 1 + looks/12 {
				ix = large.Index(t, heap.Live)
				ctx := newFuse(t, at)
				if _, err := a.run(ctx, ix, largeEnd); errors.Is(err, target.ErrTimeLimit) != (ctx.looks.Load() >= at) {
					t.Errorf("with a context that ends at look %d: %v", at, err)
				}
				if got, err := a.run(t.Context(), ix, largeEnd); got != want || err != nil {
					t.Errorf("after it was stopped: %s, %v; want %s", got, err, want)
				}
			}
		})
	}
}

func TestGoroutinesShareAnIndex(t *testing.T) {
	heaptest.EachRandom(t, 9, func(t *testing.T, b *heaptest.Builder) {
		// Its footprint comes with a note.
		object := b.Array(b.Objects[len(b.Objects)/2].Address)
		b.Static("app.Cache.SOFT", b.New(heaptest.Soft, object))
		var want []string
		for _, a := range analyses {
			answer, err := a.run(t.Context(), b.Index(t, heap.Weak), object)
			if want = append(want, answer); err != nil {
				t.Fatalf("%s: %v", a.name, err)
			}
		}
		graph := b.Graph()
		var all sync.WaitGroup
		for n := range 3 * len(analyses) {
			all.Go(func() {
				a := analyses[n%len(analyses)]
				ix, err := graph.Index(t.Context(), heap.Weak)
				if err != nil {
					t.Error(err)
				} else if got, err := a.run(t.Context(), ix, object); got != want[n%len(analyses)] || err != nil {
					t.Errorf("%s: %s, %v; want %s", a.name, got, err, want[n%len(analyses)])
				}
			})
		}
		if all.Wait(); len(graph.Notes) != 1 || !strings.Contains(graph.Notes[0], "retains nothing") {
			t.Errorf("the notes are %q", graph.Notes)
		}
	})
}
