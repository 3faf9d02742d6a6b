package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// CaptureJob is work that follows references at large, and so runs on a copy of the heap.
type CaptureJob[T any] struct {
	// Weak makes the graph include what only weak references reach.
	Weak bool
	// Garbage makes the copy hold what View.All needs. It implies Weak where the heap cannot be walked.
	Garbage bool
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
	var graph *heap.Graph
	work := copyJob{
		need: WholeHeap, memoryPerByte: job.MemoryPerByte,
		gather: func(v *View) (used []target.Range, err error) {
			if graph, err = v.Heap.ReadGraph(job.Weak || job.Garbage && !heap.Walkable(v.VM.Collector)); err != nil {
				return nil, err
			}
			if graph.Roots.Unsettled != nil && !v.LastTry {
				return nil, graph.Roots.Unsettled
			}
			if job.Gather != nil {
				if err := job.Gather(v); err != nil {
					return nil, err
				}
			}
			if used, err = v.Heap.Used(); job.Garbage {
				used = append(used, graph.MarkBits()...)
				slices.SortFunc(used, func(a, b target.Range) int { return cmp.Compare(a.Start, b.Start) })
			}
			return used, err
		},
		analyse: func(v *View) (err error) {
			result, err = job.Analyse(v, graph)
			return err
		},
	}
	if j.IsLive() {
		err = j.onCopy(ctx, work)
		return result, err
	}
	// A file is a copy already.
	err = j.attempts(ctx, WholeHeap, nil, func(v *View, _ func() error) error {
		if _, err := work.gather(v); err != nil {
			return err
		}
		return work.analyse(v)
	})
	return result, err
}

// copyJob is work on a copy of some of the JVM's memory.
type copyJob struct {
	need Need
	// expected is the bytes to be copied, if that is more than the used heap.
	expected      target.Size
	memoryPerByte float64
	// gather runs in the stop, and returns the sorted ranges to copy. analyse runs after the release.
	gather  func(*View) ([]target.Range, error)
	analyse func(*View) error
}

func (j *JVM) onCopy(ctx context.Context, job copyJob) (err error) {
	var store *capture.Store
	defer func() {
		if store != nil {
			err = errors.Join(err, store.Close())
		}
	}()
	plan := capture.Plan{
		Copy: job.expected, Most: target.Size(j.vm.UintFlag("MaxHeapSize")) + 2*job.expected, Recorded: usualRecorded,
		AnalysisPerByte: traceMemoryPerByte + job.memoryPerByte, TempDir: j.options.TempDir,
	}
	outgrown, stops, tries := false, j.report.Stops, 0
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
		j.vm.Native.Prepare()
		plan.Copy, outgrown = max(plan.Copy, used), false
		if store, err = capture.Reserve(plan); err != nil && j.report.Stops == stops {
			return fmt.Errorf("the JVM was not stopped: %w", err)
		}
		return err
	}
	return j.attempts(ctx, job.need, prepare, func(v *View, release func() error) error {
		copied := store.Begin(v.VM.Target)
		v.through(copied)
		v.earlierTries, tries = tries, tries+1
		ranges, err := job.gather(v)
		if err == nil {
			err = copied.Seal(ranges)
		}
		if err := release(); err != nil {
			return err
		}
		if larger, short := copied.Outgrown(); short {
			plan, outgrown = larger, true
			return target.Errorf(heap.ErrUnsettled, "%d MB of heap and %d MB of the JVM's tables outgrew the room that was reserved for their copy", plan.Copy>>20, plan.Recorded>>20)
		}
		if err != nil {
			return err
		}
		return job.analyse(v)
	})
}

// Trace finds the reachable objects of a captured graph. If references are broken it asks for
// another attempt; where none will come, or roots are missing, it marks the answer as partial.
func (v *View) Trace(graph *heap.Graph) (*heap.Reachable, error) {
	reachable, err := graph.Trace()
	if err != nil {
		return nil, err
	}
	return v.judge(graph, reachable)
}

// All is like Trace, but finds garbage too, for a job that has set Garbage. Where the heap cannot
// be walked it comes as near as it can, with what weak references reach, and says so.
func (v *View) All(j *JVM, graph *heap.Graph) (*heap.Reachable, error) {
	if !heap.Walkable(v.VM.Collector) {
		v.Note(fmt.Sprintf("garbage cannot be walked under %s, so only what strong or weak references reach is included", v.VM.Collector))
		return v.Trace(graph)
	}
	all, err := graph.All(j.vm.On(j.source()))
	if err != nil {
		return nil, err
	}
	return v.judge(graph, all)
}

func (v *View) judge(graph *heap.Graph, reachable *heap.Reachable) (*heap.Reachable, error) {
	// A thread that spins may be suspect at every stop, with nothing wrong.
	const hauntedTries = 3
	if reachable.Haunted && !v.LastTry && v.earlierTries < hauntedTries {
		return nil, target.Errorf(heap.ErrUnsettled, "a running thread's registers lead to stale objects")
	}
	if damage := reachable.Damage(); damage != nil && !v.LastTry {
		return nil, damage
	} else if damage != nil {
		v.Incomplete(fmt.Sprintf("%v: what lies behind them is left out", damage))
	}
	if reachable.Missing > 0 {
		v.Incomplete(fmt.Sprintf("%d bytes of the heap could not be read, and are left out", reachable.Missing))
	}
	for _, gap := range graph.Roots.Gaps {
		v.Incomplete(gap + ": what only they reach is left out")
	}
	return reachable, nil
}

// Census walks the heap. If it meets something that is no object it asks for another attempt;
// where none will come, it skips that and marks the answer as partial.
func (v *View) Census(options heap.CensusOptions) (heap.Census, error) {
	options.Salvage = v.LastTry
	census, err := v.Heap.Census(options)
	if err == nil && census.Damage != nil {
		v.Incomplete(fmt.Sprintf("%d bytes of the heap are left out: %v", census.Skipped, census.Damage))
	}
	return census, err
}
