package census

import (
	"context"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/target"
)

// Scope says which objects a result covers.
type Scope struct {
	// Live is set when only reachable objects are counted.
	Live bool `json:"live"`
	// Conservative is, in a live result, the objects that only conservatively scanned stacks reach.
	// Some of them may be garbage.
	Conservative *Amount `json:"conservative,omitempty"`
	// SkippedBytes is used heap that could not be read as objects.
	SkippedBytes target.Size `json:"skipped_bytes"`
}

// Amount is a number of objects and their size.
type Amount struct {
	Instances int64       `json:"instances"`
	Bytes     target.Size `json:"bytes"`
}

// Objects is a way to count the objects of one moment: an index, or a walk of a stopped JVM.
type Objects struct {
	Heap   *heap.Heap
	census func(heap.CensusOptions) (heap.Census, error)
	scope  Scope
	// index is nil for a walk.
	index *heap.Index
}

// In returns the objects of an index.
func In(ctx context.Context, ix *heap.Index) Objects {
	return Objects{
		Heap:   ix.Heap,
		index:  ix,
		census: func(options heap.CensusOptions) (heap.Census, error) { return ix.Census(ctx, options) },
		scope:  Scope{Live: ix.Scope != heap.All, Conservative: &Amount{ix.Conservative.Instances, ix.Conservative.Bytes}},
	}
}

func (o Objects) count(options heap.CensusOptions) (heap.Census, Scope, error) {
	census, err := o.census(options)
	o.scope.SkippedBytes = census.Skipped
	return census, o.scope, err
}

// survey walks the heap in a stop where it can, which takes no memory. Otherwise it traces a copy.
func survey[T any](ctx context.Context, jvm *attach.Session, live bool, read func(Objects) (T, error)) (T, error) {
	if !live && jvm.Walkable() {
		return attach.HoldHeap(ctx, jvm, attach.WholeHeap, func(v *attach.HeapView) (T, error) { return read(Objects{Heap: v.Heap, census: v.Census}) })
	}
	// With garbage wanted, the answer comes as near to "all objects" as the collector allows, as jcmd's does.
	want := attach.Want{Scope: heap.Weak}
	if live {
		want.Scope = heap.Live
	}
	return surveyCopy(ctx, jvm, want, read)
}

func surveyCopy[T any](ctx context.Context, jvm *attach.Session, want attach.Want, read func(Objects) (T, error)) (T, error) {
	return attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (T, error) {
		if want.Scope == heap.Weak {
			ix.Note(fmt.Sprintf("only reachable objects are counted, as garbage cannot be walked under %s", jvm.Collector()))
		}
		if n := ix.Conservative; n.Instances > 0 {
			ix.Note(fmt.Sprintf("%d objects (%d bytes) are reached only from stacks, which are scanned conservatively: some may be garbage", n.Instances, n.Bytes))
		}
		return read(In(ctx, ix))
	})
}
