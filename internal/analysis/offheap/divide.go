package offheap

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/target"
)

// Process is what a JVM has outside its heap.
type Process struct {
	Malloc *malloc.Heap
	// JVM is where HotSpot keeps pointers outside of chunks, and Libraries the data of each other library, by its path.
	JVM       []target.Range
	Libraries map[string][]target.Range
	// Resident measures sorted ranges. It is nil where that cannot be done.
	Resident func([]target.Range) target.Size
}

// mostListed bounds the packages, libraries and sizes of an owner.
const mostListed = 10

// division gives each chunk to the first owner that names it.
type division struct {
	*ledger
	Process
	claims *malloc.Claims
	// claimant is an index in kinds. So is each of byChunk, which starts out as Unknown.
	claimant uint8
	byChunk  []uint8
}

var kinds = []Kind{Unknown, DirectBuffers, Zlib, FFM, JNI, JVM}

func (d *division) claimAs(kind Kind) { d.claimant = uint8(slices.Index(kinds, kind)) }

// Divide gives each used chunk to one owner. Where the allocator's chunks cannot be read, it is FromJava.
func Divide(ctx context.Context, g *heap.Holding, p Process) ([]Owner, error) {
	if p.Malloc == nil || p.Malloc.Allocator != malloc.Glibc {
		return FromJava(ctx, g)
	}
	d := &division{ledger: newLedger(g), Process: p, claims: p.Malloc.NewClaims(), byChunk: make([]uint8, p.Malloc.Len())}
	d.claims.OnClaim = func(c malloc.Chunk) { d.byChunk[c] = d.claimant }
	blocks, err := findBlocks(ctx, g)
	if err != nil {
		return nil, err
	}
	// Buffers are never searched: they are full of stale pointers.
	for _, b := range blocks {
		if b.size = d.claimBlock(g.Memory(), b); b.size > 0 {
			d.add(b)
		}
	}
	handles, err := d.claimHandles(ctx, g)
	if err != nil {
		return nil, err
	}
	// A handle often leads back into the JVM, which therefore goes first.
	d.claimAs(JVM)
	own, err := d.claims.Reach(ctx, p.JVM)
	if err != nil {
		return nil, err
	}
	d.owner(JVM).Bytes, d.owner(JVM).Count = own.Bytes, int64(own.Count)
	if err := d.followHandles(ctx, handles); err != nil {
		return nil, err
	}
	if err := d.describeRest(ctx); err != nil {
		return nil, err
	}
	d.measure()
	return d.close(), nil
}

// claimBlock returns the bytes of a block's chunks, or 0 if it has none.
func (d *division) claimBlock(mem target.Memory, b block) target.Size {
	if _, unread := slices.BinarySearchFunc(d.Malloc.Unread, b.address, target.Range.Compare); unread && !b.doubtful {
		d.owner(b.kind).FromJava = true
		return b.size
	}
	chunk, found := d.Malloc.At(b.address)
	if d.claimAs(b.kind); !found || b.kind != Zlib && d.Malloc.Size(chunk) < b.size || !d.claims.Claim(chunk) {
		return 0
	}
	size := d.Malloc.Size(chunk)
	if b.kind == Zlib {
		for _, part := range partsOfStream(mem, d.Malloc, b) {
			if d.claims.Claim(part) {
				size += d.Malloc.Size(part)
			}
		}
	}
	return size
}

func (d *division) describeRest(ctx context.Context) error {
	rest, sizes := d.claims.Rest()
	o := d.owner(Unknown)
	o.Bytes, o.Count = rest.Bytes, int64(rest.Count)
	for _, class := range sizes[:min(len(sizes), mostListed)] {
		o.Sizes = append(o.Sizes, ChunkSize{class.Size, int64(class.Count), class.Bytes})
	}
	d.claimAs(Unknown)
	shares := map[string]Share{}
	for _, name := range slices.Sorted(maps.Keys(d.Libraries)) {
		reached, err := d.claims.Reach(ctx, d.Libraries[name])
		if err != nil {
			return err
		}
		if reached.Count > 0 {
			shares[name] = Share{name, reached.Bytes, int64(reached.Count)}
		}
	}
	o.Libraries = biggestOf(shares)
	return nil
}

func biggestOf(shares map[string]Share) []Share {
	sorted := slices.SortedFunc(maps.Values(shares), func(a, b Share) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return sorted[:min(len(sorted), mostListed)]
}

// measure finds what is resident of each owner's chunks.
func (d *division) measure() {
	if d.Resident == nil {
		return
	}
	ranges := make([][]target.Range, len(kinds))
	for chunk, extent := range d.Malloc.Used() {
		own := &ranges[d.byChunk[chunk]]
		if last := len(*own) - 1; last >= 0 && (*own)[last].End == extent.Start {
			(*own)[last].End = extent.End
		} else {
			*own = append(*own, extent)
		}
	}
	for i, kind := range kinds {
		if o := d.owners[kind]; o != nil {
			o.Resident = new(d.Resident(ranges[i]))
		}
	}
}
