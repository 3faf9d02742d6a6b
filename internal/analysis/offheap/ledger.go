package offheap

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// maxHolders is how many an owner lists. To name one may take a search through a large array.
const maxHolders = 20

// ledger sums blocks by their owners and holders.
type ledger struct {
	sites  *sites
	owners map[Kind]*Owner
	rows   map[rowKey]*row
}

type rowKey struct {
	kind               Kind
	class, field, root string
}

type row struct {
	Holder
	kind   Kind
	places map[heap.Vertex]target.Size
}

func newLedger(g *heap.Holding) *ledger {
	return &ledger{newSites(g), map[Kind]*Owner{}, map[rowKey]*row{}}
}

func (l *ledger) owner(kind Kind) *Owner {
	if l.owners[kind] == nil {
		l.owners[kind] = &Owner{Kind: kind, Holders: []Holder{}}
	}
	return l.owners[kind]
}

// add enters a block with its size.
func (l *ledger) add(b block) {
	o, at := l.owner(b.kind), l.sites.of(b.object)
	if o.Bytes, o.Count = o.Bytes+b.size, o.Count+1; !at.isHeld {
		o.Waiting, o.WaitingCount = o.Waiting+b.size, o.WaitingCount+1
		return
	}
	key := rowKey{b.kind, b.class, at.field, at.root}
	r := l.rows[key]
	if r == nil {
		r = &row{Holder{Field: at.field, Root: at.root, Class: b.class, Pooled: at.pooled}, b.kind, map[heap.Vertex]target.Size{}}
		l.rows[key] = r
	}
	r.Bytes, r.Count = r.Bytes+b.size, r.Count+1
	r.places[at.held] += b.size
}

// close names the holders, and returns the owners, the biggest first.
func (l *ledger) close() []Owner {
	for _, r := range slices.SortedFunc(maps.Values(l.rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Root, b.Root), cmp.Compare(a.Class, b.Class))
	}) {
		o := l.owners[r.kind]
		if len(o.Holders) == maxHolders {
			o.LeftOut++
			continue
		}
		biggest := slices.MinFunc(slices.Collect(maps.Keys(r.places)), func(a, b heap.Vertex) int {
			return cmp.Or(cmp.Compare(r.places[b], r.places[a]), cmp.Compare(a, b))
		})
		r.Held, r.Name, r.Places = biggest, l.sites.names.Name(biggest), int64(len(r.places))
		o.Holders = append(o.Holders, r.Holder)
	}
	owners := []Owner{}
	for _, o := range l.owners {
		owners = append(owners, *o)
	}
	slices.SortFunc(owners, func(a, b Owner) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Kind, b.Kind)) })
	return owners
}

// FromJava returns the owners that the Java objects alone tell of. It reads no native memory, so a heap dump will do.
func FromJava(ctx context.Context, g *heap.Holding) ([]Owner, error) {
	blocks, err := findBlocks(ctx, g)
	if err != nil {
		return nil, err
	}
	l := newLedger(g)
	for _, b := range blocks {
		if !b.doubtful {
			l.add(b)
			l.owner(b.kind).FromJava = true
		}
	}
	return l.close(), nil
}
