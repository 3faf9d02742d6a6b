package attach

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// Want says what an analysis needs of a capture.
type Want struct {
	// Scope falls back from heap.All to heap.Weak, with a note, where garbage cannot be walked.
	Scope heap.Scope
	// MemoryPerByte is the memory that the analysis takes for each byte of used heap, beyond a trace's.
	MemoryPerByte float64
	// Holders is set for one that asks for a Holding or Dominators, whose memory then comes on top.
	Holders bool
	// Frames is set for one that asks for the Calls of threads. Those of unmounted virtual threads must be read InStop.
	Frames bool
	// InStop is for what is no part of the heap and must be of the same moment, such as frames. Of a JVM that runs, it calls for a new capture.
	// What it reads can be read again through its View, until the analysis ends. A heap dump has no stop, and does not call it.
	InStop func(*View) error
}

func (w Want) needsWeakRoots(collector hotspot.Collector) bool {
	return w.Scope == heap.Weak || w.Scope == heap.All && !gc.Walkable(collector)
}

// costs returns a plan with all but its sizes.
func (s *Session) costs(memoryPerByte float64, holders bool) capture.Plan {
	plan := capture.Plan{AnalysisPerByte: traceMemoryPerByte + memoryPerByte, TempDir: s.options.TempDir}
	if holders {
		plan.AnalysisPerByte, plan.TablesPerByte = plan.AnalysisPerByte+heap.HoldingPerByte, heap.TablesPerByte
	}
	return plan
}

// keptCapture is one moment of the JVM: all that its heap can be asked.
type keptCapture struct {
	view  *HeapView
	graph *heap.Graph
	want  Want
	// collector is empty for a heap dump. gaps names the roots that could not be read.
	collector    hotspot.Collector
	gaps         []string
	earlierTries int
	// store is nil for a file, which is a copy already.
	store   *capture.Store
	scratch *capture.Scratch
	// jvm is nil for a heap dump. flaws are those of the moment itself, which qualify every answer.
	jvm   *View
	flaws heap.Caveats
	// latest is the index that was last asked for, or nil.
	latest *heap.Index
}

func (c *keptCapture) serves(want Want) bool {
	if c == nil || c.store != nil && (want.MemoryPerByte > c.want.MemoryPerByte || want.Holders && !c.want.Holders || want.Frames && !c.want.Frames) {
		return false
	}
	return c.want.needsWeakRoots(c.collector) || !want.needsWeakRoots(c.collector)
}

// Analyse runs a function on an index of the heap. The JVM is stopped only while its used heap is copied, and not at all if the
// capture of an earlier call will do: that is kept, with what has been computed from it, until Forget or Close.
// If the function fails with heap.ErrUnsettled, it is run again on a new capture.
func Analyse[T any](ctx context.Context, s *Session, want Want, analyse func(*heap.Index) (T, error)) (result T, err error) {
	run := func(c *keptCapture) error {
		ix, err := c.index(ctx, want.Scope)
		if err == nil {
			result, err = analyse(ix)
		}
		return err
	}
	if !s.IsLive() {
		if err = s.captureFile(ctx, want); err == nil {
			err = s.reuse(want, run)
		}
		return result, err
	}
	if want.InStop == nil && s.kept.serves(want) {
		if err = s.reuse(want, run); !errors.Is(err, heap.ErrUnsettled) {
			return result, err
		}
	}
	err = s.capture(ctx, want, run)
	return result, err
}

// reuse runs a job on the kept capture, which outlasts any failure of it.
func (s *Session) reuse(want Want, run func(*keptCapture) error) error {
	c := s.kept
	*c.view.Caveats = copyOf(&c.flaws)
	if s.options.ManyQuestions {
		if err := c.scratch.Renew(s.options.TempDir, want.MemoryPerByte); err != nil {
			return err
		}
	}
	if want.InStop != nil && c.jvm != nil {
		// The job may point its view at another target.
		if err := want.InStop(new(*c.jvm)); err != nil {
			return err
		}
	}
	err := run(c)
	if err == nil {
		s.accept(c.view.Caveats)
	}
	return err
}

func copyOf(c *heap.Caveats) heap.Caveats {
	return heap.Caveats{Partial: c.Partial, Warnings: slices.Clip(c.Warnings), Notes: slices.Clip(c.Notes)}
}

// captureFile keeps a capture of a file, unless the one that is kept will do.
func (s *Session) captureFile(ctx context.Context, want Want) error {
	if s.kept.serves(want) || s.kept != nil && s.options.ManyQuestions {
		return nil
	}
	if s.options.ManyQuestions {
		// Each question then answers for its own memory.
		want.Holders, want.MemoryPerByte = true, 0
	}
	if want.InStop = nil; s.dump != nil {
		return s.captureDump(ctx, want)
	}
	return s.capture(ctx, want, func(*keptCapture) error { return nil })
}

// Forget frees the capture, so that the next Analyse sees the JVM as it is then. With ManyQuestions,
// that of a file stays: the next would be the same.
func (s *Session) Forget() error {
	if s.options.ManyQuestions && !s.IsLive() {
		return nil
	}
	return s.dropCapture()
}

func (s *Session) dropCapture() error {
	c := s.kept
	if s.kept = nil; c == nil {
		return nil
	} else if c.store == nil {
		return c.closeScratch()
	}
	return errors.Join(c.closeScratch(), c.store.Close())
}

// addScratch gives the graph room for its tables, beside a copy of some size. The store is nil for a file.
func (s *Session) addScratch(c *keptCapture, size target.Size, store *capture.Store) {
	plan := s.costs(c.want.MemoryPerByte, c.want.Holders)
	plan.Copy, plan.Recorded = size, usualRecorded
	c.scratch = capture.NewScratch(plan, store)
	c.graph.Room = c.scratch
}

func (c *keptCapture) closeScratch() error {
	if c.scratch == nil {
		return nil
	}
	return c.scratch.Close()
}

func (s *Session) capture(ctx context.Context, want Want, run func(*keptCapture) error) error {
	if s.options.ManyQuestions {
		want.Scope = heap.Weak
	}
	c := &keptCapture{want: want}
	var frozen *gc.Frozen
	var ahead *hotspot.ReadAhead
	job := CopyJob{
		Need: WholeHeap, MemoryPerByte: want.MemoryPerByte, holders: want.Holders,
		Gather: func(v *View) (_ []target.Range, err error) {
			if frozen, err = freeze(v, want, ahead); err != nil {
				return nil, err
			}
			return frozen.ToCopy(), nil
		},
		Analyse: func(v *View) error {
			if err := c.open(v, frozen, s.vm.On(s.source())); err != nil {
				return err
			}
			store := v.store
			if s.frozen != nil {
				store = s.frozen.store
			}
			s.addScratch(c, target.TotalSize(frozen.ToCopy()), store)
			err := run(c)
			if err != nil {
				_ = c.closeScratch()
			}
			return err
		},
		keep: func(store *capture.Store) { s.kept, c.store = c, store },
	}
	if s.IsLive() {
		ahead = new(s.vm.On(s.process).ReadAhead(collections.NeedsMethods))
		return s.Copy(ctx, job)
	}
	if err := s.dropCapture(); err != nil {
		return err
	}
	err := s.attempts(ctx, WholeHeap, 0, nil, func(v *View, _ func() error) error {
		if _, err := job.Gather(v); err != nil {
			return err
		}
		return job.Analyse(v)
	})
	if err == nil {
		job.keep(nil)
	}
	return err
}

// freeze reads, in the stop, all that the model can be asked beside the objects. Any other read of a capture fails.
// A file can be read at any time, and has nothing ahead.
func freeze(v *View, want Want, ahead *hotspot.ReadAhead) (*gc.Frozen, error) {
	frozen, err := v.GC.Freeze(want.needsWeakRoots(v.VM.Collector))
	if err != nil {
		return nil, err
	}
	if frozen.Roots.Unsettled != nil && !v.LastTry {
		return nil, frozen.Roots.Unsettled
	}
	classes, err := v.Heap.Classes()
	if err == nil && ahead != nil {
		err = ahead.Gather(classes)
	}
	if err == nil && ahead != nil && want.Frames {
		// Without them the heap can still be asked, and a question about a frame says what is wrong.
		_ = v.GC.RetainFrames()
	}
	if err == nil && want.InStop != nil {
		err = want.InStop(v)
	}
	return frozen, err
}

// open follows the release. archived is as for Frozen.Graph.
func (c *keptCapture) open(v *View, frozen *gc.Frozen, archived *hotspot.VM) (err error) {
	c.graph, err = frozen.Graph(archived)
	c.view, c.collector, c.gaps, c.earlierTries = &v.HeapView, v.VM.Collector, frozen.Roots.Gaps, v.earlierTries
	c.jvm, c.flaws = v, copyOf(v.Caveats)
	return err
}

// index asks for another attempt if references are broken. Where none will come, or roots are missing, it marks the answer as partial.
func (c *keptCapture) index(ctx context.Context, scope heap.Scope) (*heap.Index, error) {
	v := c.view
	if scope == heap.All && !gc.Walkable(c.collector) {
		v.Note(fmt.Sprintf("garbage cannot be walked under %s, so only what strong or weak references reach is included", c.collector))
		scope = heap.Weak
	}
	ix, err := c.graph.Index(ctx, scope)
	if err != nil {
		return nil, err
	}
	// A thread that spins may be suspect at every stop, with nothing wrong.
	const staleTries = 3
	if ix.MayHaveStale && !v.LastTry && c.earlierTries < staleTries {
		return nil, target.Errorf(heap.ErrUnsettled, "a running thread's registers lead to stale objects")
	}
	if damage := ix.Damage(); damage != nil && !v.LastTry {
		return nil, damage
	} else if damage != nil {
		v.Incomplete(fmt.Sprintf("%v: what lies behind them is left out", damage))
	}
	if ix.Missing > 0 {
		v.Incomplete(fmt.Sprintf("%d bytes of the heap could not be read, and are left out", ix.Missing))
	}
	for _, gap := range c.gaps {
		v.Incomplete(gap + ": what only they reach is left out")
	}
	c.latest = ix
	return ix, nil
}
