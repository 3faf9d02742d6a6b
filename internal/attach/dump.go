package attach

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/jvm/heapdump"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

var errOnlyObjects = target.Errorf(target.ErrUnsupported, "a heap dump has only classes, objects and stacks, and does not tell this: a running JVM, a core or a snapshot does")

// portableDumpMagic starts the heap dumps of OpenJ9, with its length before it.
var portableDumpMagic = []byte("\x00\x12portable heap dump")

func openDump(ctx context.Context, name string, data []byte, options Options) (*Session, error) {
	if bytes.HasPrefix(data, portableDumpMagic) {
		return nil, target.Errorf(mapped.ErrForeign, "%s: this is a portable heap dump (PHD) of OpenJ9, and jsa reads only HotSpot's: Eclipse MAT with DTFJ can open it", name)
	}
	dump, err := heapdump.Open(ctx, data, options.Assume)
	switch {
	case errors.Is(err, hprof.ErrCutShort):
		return nil, target.Errorf(mapped.ErrCutShort, "%s: %w", name, err)
	case errors.Is(err, hprof.ErrUnreadable):
		return nil, target.Errorf(mapped.ErrForeign, "%s: %w", name, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &Session{options: options, dump: dump, report: Report{Complete: true}}, nil
}

// Sizing says where the sizes of a heap dump's objects come from. It is empty for any other target, which has them.
func (s *Session) Sizing() heapdump.Certainty {
	if s.dump == nil {
		return ""
	}
	return s.dump.Sizing
}

// IsDump reports whether the target is a heap dump, on which Peek and Hold fail.
func (s *Session) IsDump() bool { return s.dump != nil }

// DumpGaps names the frames that the JVM left out of a heap dump.
func (s *Session) DumpGaps() []string {
	if s.dump.LacksVirtualFrames() {
		return []string{"a heap dump of this JDK lacks the frames of virtual threads that are not running"}
	}
	return nil
}

func (s *Session) dumpView(ctx context.Context) *HeapView {
	h := s.dump.NewHeap()
	census := func(options heap.CensusOptions) (heap.Census, error) { return s.dump.Census(ctx, options) }
	return &HeapView{Heap: h, Caveats: h.Caveats, LastTry: true, Census: census, known: s.knownObjects()}
}

// captureDump puts the objects together in memory, or in a file if memory is short.
func (s *Session) captureDump(ctx context.Context, want Want) error {
	used, err := s.dump.Used(ctx)
	if err = errors.Join(err, s.dropCapture()); err != nil {
		return err
	}
	size := target.TotalSize(used)
	c := &keptCapture{view: s.dumpView(ctx), want: Want{Scope: heap.Weak, MemoryPerByte: want.MemoryPerByte, Holders: want.Holders}}
	c.gaps = s.DumpGaps()
	plan := s.costs(want.MemoryPerByte, want.Holders)
	plan.Copy, plan.Most = size, size
	if c.store, err = capture.Reserve(plan); err != nil {
		return err
	}
	s.kept = c
	copied, err := c.store.Copy(ctx, heapdump.Image{Dump: s.dump}, used)
	if err = cmp.Or(heap.GaveUp(ctx), err); err == nil {
		c.graph, err = s.dump.Graph(ctx, c.view.Heap, copied)
	}
	if err != nil {
		return errors.Join(err, s.dropCapture())
	}
	s.addScratch(c, size, c.store)
	c.flaws = copyOf(c.view.Caveats)
	return nil
}
