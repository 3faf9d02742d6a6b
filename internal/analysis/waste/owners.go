package waste

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"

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

	// refunded is yet to be taken from WastedBytes, of which another core may have it.
	refunded target.Size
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
	s.refunded += more.refunded
}

// charge is for a copy that one at a lower address has made surplus. array is the number of a String's array, or -1.
func (w *worker) charge(v *value, number, array int32) {
	owner := w.climber.ownerOf(heap.Vertex(number), v.address)
	owner[w.plans[v.class].kind].add(Share{Count: 1, WastedBytes: v.size, Address: v.address})
	if array < 0 || !w.charged.Claim(array) {
		return
	}
	// Whichever of the Strings that share an array comes first, the array has one owner.
	if w.climber.Parent(heap.Vertex(array)) != heap.Vertex(number) {
		owner = w.climber.ownerOf(heap.Vertex(array), v.array)
	}
	owner[stringValue].add(Share{WastedBytes: v.arraySize, Address: v.array})
}

// refund is for the copy that stays. It needs its array, for which a surplus String that shares it may have been charged.
func (w *worker) refund(v *value) {
	array := w.numberOfArray(v)
	if array < 0 || !w.charged.IsClaimed(array) {
		return
	}
	if bit := uint64(1) << (array % 64); atomic.AndUint64(&w.charged[array/64], ^bit)&bit != 0 {
		w.climber.ownerOf(heap.Vertex(array), v.array)[stringValue].refunded += v.arraySize
	}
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
			share.WastedBytes, share.refunded = share.WastedBytes-share.refunded, 0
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
