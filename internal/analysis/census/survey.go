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

// survey is one way or the other to count objects.
type survey[T any] struct {
	live bool
	// prepare runs in the stop, and finish while the heap can still be read.
	prepare func(*attach.View) (heap.CensusOptions, error)
	finish  func(*attach.View, heap.Census, Scope) T
}

// run walks the heap in a stop where it can. Otherwise it traces a copy.
func (s survey[T]) run(ctx context.Context, jvm *attach.JVM) (T, error) {
	if s.live || !heap.Walkable(jvm.Collector()) {
		return s.trace(ctx, jvm)
	}
	return attach.Hold(ctx, jvm, attach.WholeHeap, func(v *attach.View) (result T, err error) {
		options, err := s.prepare(v)
		if err != nil {
			return result, err
		}
		census, err := v.Census(options)
		if err != nil {
			return result, err
		}
		return s.finish(v, census, Scope{SkippedBytes: census.Skipped}), nil
	})
}

func (s survey[T]) trace(ctx context.Context, jvm *attach.JVM) (T, error) {
	var options heap.CensusOptions
	return attach.Capture(ctx, jvm, attach.CaptureJob[T]{
		// Without --live the answer comes as near to "all objects" as the collector allows, as jcmd's does.
		Weak: !s.live,
		Gather: func(v *attach.View) (err error) {
			options, err = s.prepare(v)
			return err
		},
		Analyse: func(v *attach.View, graph *heap.Graph) (result T, err error) {
			reachable, err := v.Trace(graph)
			if err != nil {
				return result, err
			}
			if !s.live {
				v.Note(fmt.Sprintf("only reachable objects are counted, as garbage cannot be walked under %s", v.VM.Collector))
			}
			if n := reachable.Conservative; n.Instances > 0 {
				v.Note(fmt.Sprintf("%d objects (%d bytes) are reached only from stacks, which are scanned conservatively: some may be garbage", n.Instances, n.Bytes))
			}
			census := reachable.Census(options)
			conservative := Amount{reachable.Conservative.Instances, reachable.Conservative.Bytes}
			return s.finish(v, census, Scope{Live: true, Conservative: &conservative, SkippedBytes: census.Skipped}), nil
		},
	})
}
