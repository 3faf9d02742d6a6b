// Package waste answers `duplicates`: the bytes that equal values and unused collections take, and the fields that own them.
package waste

import (
	"context"
	"hash/maphash"
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/target"
)

// MaxGroups is the most groups that a result lists of each kind. Its totals cover them all.
const MaxGroups = 10_000

// MemoryPerByte is what Of takes for each byte of used heap, beside a heap.Holding: the table of values, the numbering,
// and four bits for each object.
const MemoryPerByte = 1.0/heapPerTableByte + 1.0/128 + 4.0/64

// Result is the waste among the reachable objects. No byte is counted twice.
type Result struct {
	ReachableBytes target.Size `json:"reachable_bytes"`
	WastedBytes    target.Size `json:"wasted_bytes"`
	// Owners divides WastedBytes, the greatest first. OwnersLeftOut counts those that are not listed.
	Owners        []Owner     `json:"owners"`
	OwnersLeftOut int         `json:"owners_left_out"`
	Strings       Duplicates  `json:"strings"`
	Arrays        Duplicates  `json:"arrays"`
	Boxes         Duplicates  `json:"boxes"`
	Collections   Collections `json:"collections"`
}

// Take captures the heap and finds its waste. It lists at most top owners and top groups of each kind, or MaxGroups if top is 0.
func Take(ctx context.Context, jvm *attach.Session, top int) (Result, error) {
	want := attach.Want{MemoryPerByte: MemoryPerByte, Holders: true}
	return attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (Result, error) { return Of(ctx, ix, top) })
}

// Of finds the waste in an index of the live objects. top is as for Take.
func Of(ctx context.Context, objects *heap.Index, top int) (r Result, err error) {
	if top == 0 || top > MaxGroups {
		top = MaxGroups
	}
	holding, err := objects.Holding(ctx, nil)
	if err != nil {
		return r, err
	}
	s := &search{index: objects, top: top, seed: maphash.MakeSeed()}
	s.claimed, s.charged = heap.NewBits[int32](holding.Order()), heap.NewBits[int32](holding.Order())
	if s.numbers, err = objects.Numbering(); err != nil {
		return r, err
	}
	values, err := s.planClasses()
	if err != nil {
		return r, err
	}
	r.ReachableBytes = objects.Total().Bytes
	limit := max(smallestLimit, int(r.ReachableBytes/heapPerTableByte/slotSize))
	table := make([]slot, min(limit, slotsFor(max(values[wholes], values[parts]))))
	paths := newPaths(holding)
	for range heap.Cores() {
		s.workers = append(s.workers, &worker{search: s, climber: newClimber(paths), slack: make([][len(problems)]Slack, len(s.collections))})
	}
	if err := s.run(ctx, wholes, table, values[wholes]); err != nil {
		return r, err
	}
	if err := s.run(ctx, parts, table, values[parts]-s.claimedArrays()); err != nil {
		return r, err
	}
	if r.Owners, r.OwnersLeftOut, err = s.allOwners(); err != nil {
		return r, err
	}
	r.Strings, r.Arrays, r.Boxes, r.Collections = s.duplicates(stringValue), s.duplicates(arrayValue), s.duplicates(boxValue), s.allSlack()
	r.WastedBytes = r.Strings.WastedBytes + r.Arrays.WastedBytes + r.Boxes.WastedBytes + r.Collections.WastedBytes
	return r, nil
}

// pass says when the objects of a class are looked at. With 0 they never are.
type pass uint8

const (
	// wholes go first, to claim what is counted as part of them: a String its array, and a set its map. Boxes go with them.
	wholes pass = iota + 1
	// parts is the arrays and the other collections, unless they have been claimed.
	parts
)

// plan is what is done with the objects of one class.
type plan struct {
	pass pass
	valuePlan
	// layout is nil for what is no collection. Otherwise collection indexes search.collections.
	layout     *collections.Layout
	collection int
}

// search is what the passes over one index share.
type search struct {
	index   *heap.Index
	numbers *heap.Numbering
	top     int
	// plans is indexed by class number.
	plans       []plan
	collections []*heap.Class
	// seed is random, so that the heap's owner cannot choose values that collide.
	seed maphash.Seed
	// claimed has a bit, by object number, for what is counted as part of another object, and charged for the arrays of surplus Strings.
	claimed, charged heap.Bits[int32]
	workers          []*worker
}

// worker is what one core has found.
type worker struct {
	*search
	climber *climber
	pending [pendingSlots]copies
	found   [boxValue + 1]Duplicates
	// arrays counts those that it has claimed.
	arrays int
	// slack is indexed as search.collections is.
	slack [][len(problems)]Slack
}

// planClasses returns how many objects have a value, in each pass.
func (s *search) planClasses() (values [parts + 1]int, err error) {
	s.plans = make([]plan, len(s.index.Tallies()))
	for i, tally := range s.index.Tallies() {
		if tally.Instances == 0 {
			continue
		}
		p := &s.plans[i]
		if p.valuePlan, err = planValues(tally.Class, s.index.Format); err != nil {
			return values, err
		}
		if p.layout, err = collections.LayoutOf(tally.Class); err != nil {
			return values, err
		}
		switch {
		case p.kind == arrayValue, p.layout != nil && p.layout.Inner == 0:
			p.pass = parts
		case p.kind != noValue, p.layout != nil:
			p.pass = wholes
		}
		if p.layout != nil {
			p.collection, s.collections = len(s.collections), append(s.collections, tally.Class)
		} else {
			values[p.pass] += int(tally.Instances)
		}
	}
	return values, nil
}

// run makes a pass, in several rounds if its values do not fit in the table together.
func (s *search) run(ctx context.Context, which pass, table []slot, values int) error {
	table = table[:min(len(table), slotsFor(values))]
	rounds := uint64((slotsFor(values) + len(table) - 1) / len(table))
	for round := range rounds {
		err := s.index.EachPart(ctx, func(core int, part heap.Part) {
			var v value
			w, number := s.workers[core], s.numbers.First(part)-1
			for n := range s.index.Objects(part) {
				number++
				switch p := &s.plans[n.Class.Number()]; {
				case p.pass != which, which == parts && s.claimed.IsClaimed(number):
				case p.layout != nil:
					if round == 0 {
						w.addCollection(n, heap.Vertex(number))
					}
				case s.read(n, &v):
					// The product's upper half picks the round, and its lower half is still evenly spread.
					if its, hash := bits.Mul64(maphash.Bytes(s.seed, v.data), rounds); its == round {
						w.insert(table, hash, number, &v)
					}
				}
			}
		})
		if err == nil {
			err = s.drain(ctx, table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *search) claimedArrays() (n int) {
	for _, w := range s.workers {
		n += w.arrays
	}
	return n
}

// claim reports whether the caller is the first to claim an object of the index.
func (s *search) claim(a target.Address) bool { return s.claimed.Claim(s.numbers.Of(a)) }
