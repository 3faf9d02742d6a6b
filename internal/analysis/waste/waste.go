// Package waste answers `duplicates`: the bytes that equal values and unused collections take.
package waste

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/sys/workers"
	"github.com/jsa-tools/jsa/target"
)

// MaxGroups is the most groups that a result lists of each kind. Its totals cover them all.
const MaxGroups = 10_000

// MemoryPerByte is what Of takes for each byte of used heap: the table of values, the numbering,
// and a bit for each object.
const MemoryPerByte = 1.0/heapPerTableByte + 1.0/128 + 1.0/64

// Result is the waste among the reachable objects. No byte is counted twice.
type Result struct {
	ReachableBytes target.Size `json:"reachable_bytes"`
	WastedBytes    target.Size `json:"wasted_bytes"`
	Strings        Duplicates  `json:"strings"`
	Arrays         Duplicates  `json:"arrays"`
	Boxes          Duplicates  `json:"boxes"`
	Collections    Collections `json:"collections"`
}

// Take captures the heap and finds its waste. Each kind lists at most top groups, or MaxGroups if top is 0.
func Take(ctx context.Context, jvm *attach.JVM, top int) (Result, error) {
	return attach.Capture(ctx, jvm, attach.CaptureJob[Result]{
		MemoryPerByte: MemoryPerByte,
		Gather:        Gather,
		Analyse: func(v *attach.View, graph *heap.Graph) (Result, error) {
			reachable, err := v.Trace(graph)
			if err != nil {
				return Result{}, err
			}
			return Of(ctx, v, reachable, top)
		},
	})
}

// Gather reads, in the stop of a capture, the fields and methods that Of needs.
func Gather(v *attach.View) error {
	classes, err := v.VM.Classes()
	for i := 0; err == nil && i < len(classes); i++ {
		name := classes[i].Name
		if _, isCollection := recipes[name]; isCollection || boxes[name] != 0 || name == stringClass || name == cellClass {
			_, err = v.VM.InstanceFields(classes[i])
		}
	}
	if err != nil {
		return err
	}
	return collections.Gather(v.VM, classes)
}

// Of finds the waste in a set of objects. top is as for Take.
func Of(ctx context.Context, v *attach.View, objects *heap.Reachable, top int) (r Result, err error) {
	if top == 0 || top > MaxGroups {
		top = MaxGroups
	}
	s := &search{vm: v.VM, set: objects, tallies: objects.Tallies(), top: top}
	if s.numbers, err = objects.Number(); err != nil {
		return r, err
	}
	s.claimed = make([]atomic.Uint64, objects.Len()/64+1)
	for _, tally := range s.tallies {
		r.ReachableBytes += tally.Bytes
	}
	if err := s.findDuplicates(ctx, &r); err != nil {
		return r, err
	}
	r.Collections, err = s.findCollections(ctx)
	r.WastedBytes = r.Strings.WastedBytes + r.Arrays.WastedBytes + r.Boxes.WastedBytes + r.Collections.WastedBytes
	return r, err
}

// search is what the passes over one set share.
type search struct {
	vm      *hotspot.VM
	set     *heap.Reachable
	tallies []heap.Tally
	numbers *heap.Numbering
	top     int
	// claimed has a bit, by object number, for what is counted as part of its owner: a String's array, a set's map.
	claimed []atomic.Uint64
}

// claim reports whether the caller is the first to claim an object of the set.
func (s *search) claim(a target.Address) bool {
	number := s.numbers.Of(a)
	word, bit := &s.claimed[number/64], uint64(1)<<(number%64)
	return word.Load()&bit == 0 && word.Or(bit)&bit == 0
}

func (s *search) isClaimed(number int32) bool {
	return s.claimed[number/64].Load()&(1<<(number%64)) != 0
}

// inParts calls visit with each part of the heap, on every core.
func (s *search) inParts(ctx context.Context, visit func(heap.Part)) error {
	const partSize = 4 << 20
	parts := s.set.Parts(partSize)
	var next atomic.Int64
	err := workers.Run(ctx, runtime.GOMAXPROCS(0), func(ctx context.Context, _ int) error {
		for i := next.Add(1) - 1; i < int64(len(parts)) && ctx.Err() == nil; i = next.Add(1) - 1 {
			visit(parts[i])
		}
		return nil
	})
	if ctx.Err() == nil {
		return err
	}
	return target.Errorf(target.ErrTimeLimit, "gave up: %w", context.Cause(ctx))
}
