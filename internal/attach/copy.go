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

// traceMemoryPerByte is a mark bit for each word, and as much again for the stack of a trace.
const traceMemoryPerByte = 1.0 / 32

// usualRecorded is what a small JVM has in classes, stacks and tables. Where there is more, and the
// room does not hold it, the stop is given up and room is reserved anew.
const usualRecorded = 6 << 20

// CopyJob is work on a copy of some of the JVM's memory.
type CopyJob struct {
	// Need is WholeHeap for a job that copies the heap. Only then is room reserved for that.
	Need Need
	// Size is the bytes to be copied, if that is more than the used heap. MemoryPerByte is what Analyse takes for each.
	Size          target.Size
	MemoryPerByte float64
	// Gather runs in the stop, and returns the sorted ranges to copy. They, and what it has read, can be read in Analyse.
	Gather  func(*View) ([]target.Range, error)
	Analyse func(*View) error
	// holders is as in a Want.
	holders bool
	// before, if set, runs before each stop, when the room is ready.
	before func()
	// keep, if set, takes over the copy once Analyse has succeeded.
	keep func(*capture.Store)
}

// Copy reserves room for the copy first, and does not stop the JVM at all if taking that room could endanger it.
func (s *Session) Copy(ctx context.Context, job CopyJob) (err error) {
	if err := s.Forget(); err != nil {
		return err
	}
	var store *capture.Store
	defer func() {
		if store != nil {
			err = errors.Join(err, store.Close())
		}
	}()
	plan := s.costs(job.MemoryPerByte, job.holders)
	plan.Copy, plan.Most, plan.Recorded = job.Size, target.Size(s.vm.UintFlag("MaxHeapSize"))+2*job.Size, usualRecorded
	outgrown, stops, tries := false, s.report.Stops, 0
	prepare := func(used target.Size) (err error) {
		if job.before != nil {
			defer job.before()
		}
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
		s.vm.Storages()
		s.vm.Native.Prepare()
		plan.Copy, outgrown = max(plan.Copy, used), false
		if store, err = capture.Reserve(plan); err != nil && s.report.Stops == stops {
			return fmt.Errorf("the JVM was not stopped: %w", err)
		}
		return err
	}
	err = s.attempts(ctx, job.Need, job.Size, prepare, func(v *View, release func() error) error {
		copied := store.Begin(v.VM.Target)
		v.Through(copied)
		v.store, v.earlierTries, tries = store, tries, tries+1
		ranges, err := job.Gather(v)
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
		return job.Analyse(v)
	})
	if err == nil && job.keep != nil {
		job.keep(store)
		store = nil
	}
	return err
}
