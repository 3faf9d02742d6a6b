package waste

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Owner is the waste that one field holds.
type Owner struct {
	// Field is as in com.acme.Cart.thumb. Where a root holds the waste, it is words in brackets. It never has a value from the heap.
	Field       string      `json:"field"`
	WastedBytes target.Size `json:"wasted_bytes"`
	// Kinds is never empty, and has the greatest first.
	Kinds []Share `json:"kinds"`
}

// Share is an owner's waste of one kind.
type Share struct {
	// Kind is "strings", "arrays", "boxes", "empty" or "oversized".
	Kind        string      `json:"kind"`
	Count       int64       `json:"count"`
	WastedBytes target.Size `json:"wasted_bytes"`
	// Address is the lowest of any that is counted.
	Address target.Address `json:"address"`
}

// kindNames is indexed by a valueKind, or by firstProblem plus an index of problems.
var kindNames = [...]string{stringValue: "strings", arrayValue: "arrays", boxValue: "boxes", firstProblem: problems[0], problems[1]}

const firstProblem = boxValue + 1

// account is what one core has charged to an owner. It is indexed as kindNames is.
type account [len(kindNames)]Share

func (s *Share) add(more Share) {
	// A String's array has a Count of 0, and is the example only where there is no other.
	if more.WastedBytes > 0 && (s.WastedBytes == 0 || cmp.Or(cmp.Compare(min(s.Count, 1), min(more.Count, 1)), cmp.Compare(more.Address, s.Address)) < 0) {
		s.Address = more.Address
	}
	s.Count += more.Count
	s.WastedBytes += more.WastedBytes
}

// chargeSurplus charges each surplus copy to its owner.
func (s *search) chargeSurplus(ctx context.Context) error {
	return s.index.EachPart(ctx, func(core int, part heap.Part) {
		w, number := s.workers[core], s.numbers.First(part)-1
		for n := range s.index.Objects(part) {
			if number++; !s.surplus.Has(number) {
				continue
			}
			kind, share := s.plans[n.Class.Number()].kind, Share{Count: 1, WastedBytes: n.Size, Address: n.Address}
			if kind == arrayValue && s.claimed.Has(number) {
				kind, share.Count = stringValue, 0
			}
			w.climber.ownerOf(heap.Vertex(number), n.Address)[kind].add(share)
		}
	})
}

// allOwners puts together what the workers have charged. Classes of one name count as one.
func (s *search) allOwners() (owners []Owner, leftOut int, err error) {
	accounts := map[string]account{}
	for _, w := range s.workers {
		err = cmp.Or(err, w.climber.err)
		for field, charged := range w.climber.accounts {
			sum := accounts[field]
			for kind, share := range charged {
				sum[kind].add(share)
			}
			accounts[field] = sum
		}
	}
	for _, field := range slices.Sorted(maps.Keys(accounts)) {
		owner := Owner{Field: field}
		for kind, share := range accounts[field] {
			if share.Kind = kindNames[kind]; share.WastedBytes > 0 {
				owner.Kinds, owner.WastedBytes = append(owner.Kinds, share), owner.WastedBytes+share.WastedBytes
			}
		}
		if slices.SortStableFunc(owner.Kinds, func(a, b Share) int { return cmp.Compare(b.WastedBytes, a.WastedBytes) }); owner.WastedBytes > 0 {
			owners = append(owners, owner)
		}
	}
	slices.SortStableFunc(owners, func(a, b Owner) int { return cmp.Compare(b.WastedBytes, a.WastedBytes) })
	kept := min(len(owners), s.top)
	return owners[:kept], len(owners) - kept, err
}
