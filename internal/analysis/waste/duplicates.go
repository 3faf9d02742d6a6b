package waste

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Duplicates is the values of one kind that exist more than once.
type Duplicates struct {
	WastedBytes target.Size `json:"wasted_bytes"`
	// Surplus counts the objects beyond the first of each value.
	Surplus int64 `json:"surplus_objects"`
	// Groups holds those that waste most, first. LeftOut counts the others.
	Groups  []Group `json:"groups"`
	LeftOut int     `json:"groups_left_out"`
}

// Group is the objects that have one value.
type Group struct {
	Class      string `json:"class"`
	SourceName string `json:"-"`
	// Value is a String's text, a box's value, or an array's elements with commas between. With Cut it is only the start.
	Value string `json:"value"`
	Cut   bool   `json:"cut,omitzero"`
	// Length counts characters or elements.
	Length int   `json:"length"`
	Copies int64 `json:"copies"`
	// WastedBytes is what would be freed if one copy served for all.
	WastedBytes target.Size `json:"wasted_bytes"`
	// Address is the lowest of any copy.
	Address target.Address `json:"address"`
}

// slot is an entry of an open-addressed table that all cores fill at once.
type slot struct {
	// key is 0, or some bits of the value's hash above the address, in words, of its lowest copy.
	key atomic.Uint64
	// surplus counts the other copies, and arrays the distinct arrays of equal strings.
	surplus, arrays atomic.Uint32
}

const (
	slotSize = 16
	// The table takes at most this fraction of the heap. Values that need more are split, by hash, over several rounds.
	heapPerTableByte = 4
	// smallestLimit keeps a round large enough that chance cannot fill its table.
	smallestLimit = 1 << 16

	// An address in user space has at most 56 bits, and its lowest three are 0.
	wordShift = 3
	tagShift  = 56 - wordShift
	wordMask  = 1<<tagShift - 1
)

func addressIn(key uint64) target.Address { return target.Address(key & wordMask << wordShift) }

// slotsFor leaves a quarter of the table free.
func slotsFor(values int) int { return values + values/3 + 1 }

// copies is what a core has yet to add to a slot. Without it, all cores would fight over the counters of a common value.
type copies struct {
	of              *slot
	surplus, arrays uint32
}

const pendingSlots = 1 << 12

func (c *copies) flush() {
	if c.of != nil {
		c.of.surplus.Add(c.surplus)
		c.of.arrays.Add(c.arrays)
	}
	*c = copies{}
}

func (w *worker) insert(table []slot, hash uint64, number int32, v *value) {
	// The hash's upper bits pick the slot, and those in its middle are the tag.
	const tagFrom = 8
	key := hash>>tagFrom<<tagShift | uint64(v.address)>>wordShift
	var arrays uint32
	array := w.numberOfArray(v)
	if array >= 0 && w.claimed.Claim(array) {
		arrays = 1
		w.arrays++
	}
	for i, _ := bits.Mul64(hash, uint64(len(table))); ; {
		s := &table[i]
		if s.key.Load() == 0 && s.key.CompareAndSwap(0, key) {
			s.arrays.Add(arrays)
			return
		}
		if held := s.key.Load(); held>>tagShift == key>>tagShift && w.holds(addressIn(held), v) {
			// Keeping the lowest address makes the result the same in every run.
			for key < held && !s.key.CompareAndSwap(held, key) {
				held = s.key.Load()
			}
			var displaced value
			if key < held && w.readAt(addressIn(held), &displaced) {
				w.charge(&displaced, w.numbers.Of(displaced.address), w.numberOfArray(&displaced))
			} else {
				w.charge(v, number, array)
			}
			c := &w.pending[i%pendingSlots]
			if c.of != s {
				c.flush()
			}
			c.of, c.surplus, c.arrays = s, c.surplus+1, c.arrays+arrays
			return
		}
		if i++; i == uint64(len(table)) {
			i = 0
		}
	}
}

// numberOfArray returns the number of a String's array, or -1 for another value.
func (s *search) numberOfArray(v *value) int32 {
	if v.array == 0 {
		return -1
	}
	return s.numbers.Of(v.array)
}

func (s *search) holds(a target.Address, v *value) bool {
	var other value
	return s.readAt(a, &other) && v.equals(&other)
}

// drain moves the table's groups to the workers, and empties it.
func (s *search) drain(ctx context.Context, table []slot) error {
	for _, w := range s.workers {
		for i := range w.pending {
			w.pending[i].flush()
		}
	}
	const step = 1 << 16
	return heap.Each(ctx, (len(table)+step-1)/step, func(core, task int) {
		for i := task * step; i < min((task+1)*step, len(table)); i++ {
			if table[i].surplus.Load() != 0 {
				s.workers[core].addGroup(&table[i])
			}
			// A page of the table that has never been written to takes no memory.
			if table[i].key.Load() != 0 {
				table[i] = slot{}
			}
		}
	})
}

func (w *worker) addGroup(s *slot) {
	var v value
	w.readAt(addressIn(s.key.Load()), &v)
	w.refund(&v)
	found, surplus, surplusArrays := &w.found[w.plans[v.class].kind], s.surplus.Load(), max(1, s.arrays.Load())-1
	g := Group{Address: v.address, Copies: int64(surplus) + 1, WastedBytes: target.Size(surplus)*v.size + target.Size(surplusArrays)*v.arraySize}
	found.Surplus += int64(surplus)
	found.WastedBytes += g.WastedBytes
	// Once some have been cut, the first top groups are in order, and the last of them is the one to beat.
	if found.LeftOut > 0 && byWaste(g, found.Groups[w.top-1]) > 0 {
		found.LeftOut++
	} else if found.Groups = append(found.Groups, g); len(found.Groups) >= 2*w.top {
		w.trim(found)
	}
}

// duplicates puts together what the workers have found of one kind.
func (s *search) duplicates(kind valueKind) (all Duplicates) {
	for _, w := range s.workers {
		found := &w.found[kind]
		all.WastedBytes, all.Surplus, all.LeftOut = all.WastedBytes+found.WastedBytes, all.Surplus+found.Surplus, all.LeftOut+found.LeftOut
		all.Groups = append(all.Groups, found.Groups...)
	}
	s.trim(&all)
	for i := range all.Groups {
		s.describe(&all.Groups[i])
	}
	return all
}

func byWaste(a, b Group) int {
	return cmp.Or(cmp.Compare(b.WastedBytes, a.WastedBytes), cmp.Compare(a.Address, b.Address))
}

func (s *search) trim(found *Duplicates) {
	slices.SortFunc(found.Groups, byWaste)
	kept := min(len(found.Groups), s.top)
	found.Groups, found.LeftOut = found.Groups[:kept], found.LeftOut+len(found.Groups)-kept
}
