package attach

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// CopyJob is work on a copy of a running JVM that needs no roots, and so a shorter stop than Analyse's.
type CopyJob[T any] struct {
	// Need is WholeHeap for a job that copies the heap. Only then is room reserved for that.
	Need Need
	// Size is the bytes that are expected to be copied, and Memory what Analyse takes beside them.
	Size, Memory target.Size
	// Gather runs in the stop, and returns the sorted ranges to copy. They, and what it has read, can be read in Analyse.
	Gather  func(*View) ([]target.Range, error)
	Analyse func(*View) (T, error)
}

// Copy reserves room for the copy first, and does not stop the JVM at all if taking that room could endanger it.
func Copy[T any](ctx context.Context, j *Session, job CopyJob[T]) (result T, err error) {
	if !j.IsLive() {
		return result, ErrNotLive
	}
	err = j.onCopy(ctx, copyJob{
		need: job.Need, expected: job.Size, memoryPerByte: float64(job.Memory) / float64(max(job.Size, 1)), gather: job.Gather,
		analyse: func(v *View) (err error) {
			result, err = job.Analyse(v)
			return err
		},
	})
	return result, err
}

// traceMemoryPerByte is a mark bit for each word, and as much again for the stack of a trace.
const traceMemoryPerByte = 1.0 / 32

// usualRecorded is what a small JVM has in classes, stacks and tables. Where there is more, and the
// room does not hold it, the stop is given up and room is reserved anew.
const usualRecorded = 6 << 20

// copyJob is work on a copy of some of the JVM's memory.
type copyJob struct {
	need Need
	// expected is the bytes to be copied, if that is more than the used heap.
	expected      target.Size
	memoryPerByte float64
	// gather runs in the stop, and returns the sorted ranges to copy. analyse runs after the release.
	gather  func(*View) ([]target.Range, error)
	analyse func(*View) error
	// keep, if set, takes over the copy once analyse has succeeded.
	keep func(*capture.Store)
}

func (j *Session) onCopy(ctx context.Context, job copyJob) (err error) {
	if err := j.Forget(); err != nil {
		return err
	}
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
	err = j.attempts(ctx, job.need, prepare, func(v *View, release func() error) error {
		copied := store.Begin(v.VM.Target)
		v.Through(copied)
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
	if err == nil && job.keep != nil {
		job.keep(store)
		store = nil
	}
	return err
}
