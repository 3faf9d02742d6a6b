// Package waste answers `duplicates`: the bytes that equal values and unused collections take.
package waste

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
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
func Take(ctx context.Context, jvm *attach.Session, top int) (Result, error) {
	return attach.Analyse(ctx, jvm, attach.Want{MemoryPerByte: MemoryPerByte}, func(ix *heap.Index) (Result, error) { return Of(ctx, ix, top) })
}

// Of finds the waste in an index. top is as for Take.
func Of(ctx context.Context, objects *heap.Index, top int) (r Result, err error) {
	if top == 0 || top > MaxGroups {
		top = MaxGroups
	}
	s := &search{index: objects, top: top}
	if s.numbers, err = objects.Numbering(); err != nil {
		return r, err
	}
	s.claimed = make([]atomic.Uint64, objects.Len()/64+1)
	r.ReachableBytes = objects.Total().Bytes
	if err := s.findDuplicates(ctx, &r); err != nil {
		return r, err
	}
	r.Collections, err = s.findCollections(ctx)
	r.WastedBytes = r.Strings.WastedBytes + r.Arrays.WastedBytes + r.Boxes.WastedBytes + r.Collections.WastedBytes
	return r, err
}

// search is what the passes over one index share.
type search struct {
	index   *heap.Index
	numbers *heap.Numbering
	top     int
	// claimed has a bit, by object number, for what is counted as part of its owner: a String's array, a set's map.
	claimed []atomic.Uint64
}

// claim reports whether the caller is the first to claim an object of the index.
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
	parts := s.index.Parts(partSize)
	var next atomic.Int64
	err := workers.Run(ctx, runtime.GOMAXPROCS(0), func(ctx context.Context, _ int) error {
		for i := next.Add(1) - 1; i < int64(len(parts)) && ctx.Err() == nil; i = next.Add(1) - 1 {
			visit(parts[i])
		}
		return nil
	})
	return cmp.Or(heap.GaveUp(ctx), err)
}
