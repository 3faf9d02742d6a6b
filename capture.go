package jsa

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/capture"
	"github.com/jsa-tools/jsa/target"
)

// CaptureJob is work that follows references at large, and so runs on a copy of the heap.
type CaptureJob[T any] struct {
	// Weak makes the graph include what only weak references reach.
	Weak bool
	// MemoryPerByte is the memory that Analyse takes for each byte of used heap, beyond a trace's.
	MemoryPerByte float64
	// Gather, if set, runs in the stop. What it reads outside the Java heap can be read again in
	// Analyse, as can classes, roots and the heap itself. Any other read there fails.
	Gather func(*View) error
	// Analyse runs after the release. If it fails with heap.ErrUnsettled, all is tried again.
	// The copy is gone once it returns.
	Analyse func(*View, *heap.Graph) (T, error)
}

// traceMemoryPerByte is a mark bit for each word, and as much again for the stack of a trace.
const traceMemoryPerByte = 1.0 / 32

// usualRecorded is what a small JVM has in classes, stacks and tables. Where there is more, and the
// room does not hold it, the stop is given up and room is reserved anew.
const usualRecorded = 6 << 20

// Capture stops the JVM only while its used heap is copied. It reserves room for the copy first,
// and does not stop the JVM at all if taking that room could endanger it.
func Capture[T any](ctx context.Context, j *JVM, job CaptureJob[T]) (result T, err error) {
	var store *capture.Store
	defer func() {
		if store != nil {
			err = errors.Join(err, store.Close())
		}
	}()
	plan := capture.Plan{
		Most: target.Size(j.vm.UintFlag("MaxHeapSize")), Recorded: usualRecorded,
		AnalysisPerByte: traceMemoryPerByte + job.MemoryPerByte, TempDir: j.options.TempDir,
	}
	outgrown, stops := false, j.report.Stops
	prepare := func(used target.Size) (err error) {
		if store != nil {
			// The pages that the last attempt recorded would come on top of the next one's.
			debug.FreeOSMemory()
		}
		if store != nil && !outgrown {
			return nil
		}
		if store != nil {
			if err, store = store.Close(), nil; err != nil {
				return err
			}
		}
		j.vm.Storages()
		plan.Copy, outgrown = max(plan.Copy, used), false
		if store, err = capture.Reserve(plan); err != nil && j.report.Stops == stops {
			return fmt.Errorf("the JVM was not stopped: %w", err)
		}
		return err
	}
	err = j.attempts(ctx, WholeHeap, prepare, func(v *View, release func()) error {
		copied := store.Begin(v.VM.Target)
		v.through(copied)
		var graph *heap.Graph
		used, err := v.Heap.Used()
		if err == nil {
			graph, err = v.Heap.ReadGraph(job.Weak)
		}
		if err == nil && job.Gather != nil {
			err = job.Gather(v)
		}
		if err == nil {
			err = copied.Seal(used)
		}
		release()
		if larger, short := copied.Outgrown(); short {
			plan, outgrown = larger, true
			return target.Errorf(heap.ErrUnsettled, "%d MB of heap and %d MB of the JVM's tables outgrew the room that was reserved for their copy", plan.Copy>>20, plan.Recorded>>20)
		}
		if err != nil {
			return err
		}
		result, err = job.Analyse(v, graph)
		return err
	})
	return result, err
}

// Trace finds the reachable objects of a captured graph. If references are broken it asks for
// another attempt; where none will come, or roots are missing, it marks the answer as partial.
func (v *View) Trace(graph *heap.Graph) (*heap.Reachable, error) {
	reachable, err := graph.Trace()
	if err != nil {
		return nil, err
	}
	if damage := reachable.Damage(); damage != nil && !v.LastTry {
		return nil, damage
	} else if damage != nil {
		v.Incomplete(fmt.Sprintf("%v: what lies behind them is left out", damage))
	}
	if reachable.Missing > 0 {
		v.Incomplete(fmt.Sprintf("%d bytes of the heap could not be read, and are left out", reachable.Missing))
	}
	for _, gap := range graph.Gaps {
		v.Incomplete(gap + ": what only they reach is left out")
	}
	return reachable, nil
}

func totalSize(ranges []target.Range) (total target.Size) {
	for _, r := range ranges {
		total += r.Size()
	}
	return total
}
