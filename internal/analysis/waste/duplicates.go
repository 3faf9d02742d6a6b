package waste

import (
	"cmp"
	"context"
	"hash/maphash"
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

type duplicateSearch struct {
	*search
	plans []valuePlan
	// seed is random, so that the heap's owner cannot choose values that collide.
	seed  maphash.Seed
	table []slot
}

func (s *search) findDuplicates(ctx context.Context, r *Result) (err error) {
	d := &duplicateSearch{search: s, plans: make([]valuePlan, len(s.index.Tallies())), seed: maphash.MakeSeed()}
	var candidates [boxValue + 1]int
	for i, tally := range s.index.Tallies() {
		if tally.Instances == 0 {
			continue
		}
		if d.plans[i], err = planValues(tally.Class, s.index.Format); err != nil {
			return err
		}
		candidates[d.plans[i].kind] += int(tally.Instances)
	}
	limit := max(smallestLimit, int(r.ReachableBytes/heapPerTableByte/slotSize))
	d.table = make([]slot, min(limit, slotsFor(slices.Max(candidates[stringValue:]))))

	// Strings go first, to claim their arrays.
	if r.Strings, err = d.find(ctx, stringValue, candidates[stringValue]); err != nil {
		return err
	}
	for i := range s.claimed {
		candidates[arrayValue] -= bits.OnesCount64(s.claimed[i].Load())
	}
	if r.Arrays, err = d.find(ctx, arrayValue, candidates[arrayValue]); err != nil {
		return err
	}
	r.Boxes, err = d.find(ctx, boxValue, candidates[boxValue])
	return err
}

// slotsFor leaves a quarter of the table free.
func slotsFor(values int) int { return values + values/3 + 1 }

func (d *duplicateSearch) find(ctx context.Context, kind valueKind, candidates int) (found Duplicates, err error) {
	table := d.table[:min(len(d.table), slotsFor(candidates))]
	rounds := uint64((slotsFor(candidates) + len(table) - 1) / len(table))
	for round := range rounds {
		err := d.inParts(ctx, func(part heap.Part) {
			var v value
			number := d.numbers.First(part) - 1
			for n := range d.index.Objects(part) {
				number++
				if d.plans[n.Class.Number()].kind != kind || kind == arrayValue && d.isClaimed(number) || !d.read(n, &v) {
					continue
				}
				// The product's upper half picks the round, and its lower half is still evenly spread.
				if its, hash := bits.Mul64(maphash.Bytes(d.seed, v.data), rounds); its == round {
					d.insert(table, hash, n.Address, &v)
				}
			}
		})
		if err != nil {
			return found, err
		}
		d.drain(table, &found)
	}
	d.trim(&found)
	for i := range found.Groups {
		d.describe(&found.Groups[i])
	}
	return found, nil
}

func (d *duplicateSearch) insert(table []slot, hash uint64, a target.Address, v *value) {
	// The hash's upper bits pick the slot, and those in its middle are the tag.
	const tagFrom = 8
	key := hash>>tagFrom<<tagShift | uint64(a)>>wordShift
	i, _ := bits.Mul64(hash, uint64(len(table)))
	for {
		s := &table[i]
		if s.key.Load() == 0 && s.key.CompareAndSwap(0, key) {
			break
		}
		if held := s.key.Load(); held>>tagShift == key>>tagShift && d.holds(addressIn(held), v) {
			s.surplus.Add(1)
			// Keeping the lowest address makes the result the same in every run.
			for key < held && !s.key.CompareAndSwap(held, key) {
				held = s.key.Load()
			}
			break
		}
		if i++; i == uint64(len(table)) {
			i = 0
		}
	}
	if v.array != 0 && d.claim(v.array) {
		table[i].arrays.Add(1)
	}
}

func (d *duplicateSearch) holds(a target.Address, v *value) bool {
	var other value
	n, found := d.index.Object(a)
	return found && d.read(n, &other) && v.equals(&other)
}

// drain adds the table's groups to found, and empties it.
func (d *duplicateSearch) drain(table []slot, found *Duplicates) {
	var v value
	for i := range table {
		surplus := table[i].surplus.Load()
		if surplus == 0 {
			continue
		}
		n, _ := d.index.Object(addressIn(table[i].key.Load()))
		d.read(n, &v)
		surplusArrays := max(1, table[i].arrays.Load()) - 1
		g := Group{Address: n.Address, Copies: int64(surplus) + 1, WastedBytes: target.Size(surplus)*n.Size + target.Size(surplusArrays)*v.arraySize}
		found.Surplus += int64(surplus)
		found.WastedBytes += g.WastedBytes
		// Once some have been cut, the first top groups are in order, and the last of them is the one to beat.
		if found.LeftOut > 0 && byWaste(g, found.Groups[d.top-1]) > 0 {
			found.LeftOut++
		} else if found.Groups = append(found.Groups, g); len(found.Groups) >= 2*d.top {
			d.trim(found)
		}
	}
	clear(table)
}

func byWaste(a, b Group) int {
	return cmp.Or(cmp.Compare(b.WastedBytes, a.WastedBytes), cmp.Compare(a.Address, b.Address))
}

func (d *duplicateSearch) trim(found *Duplicates) {
	slices.SortFunc(found.Groups, byWaste)
	kept := min(len(found.Groups), d.top)
	found.Groups, found.LeftOut = found.Groups[:kept], found.LeftOut+len(found.Groups)-kept
}
