package malloc

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// Tally is some chunks. Bytes is their sizes, resident or not.
type Tally struct {
	Bytes target.Size
	Count int
}

func (t *Tally) add(size target.Size) { t.Bytes, t.Count = t.Bytes+size, t.Count+1 }

// Claims gives each used chunk to the first who asks for it. It is not safe for concurrent use.
type Claims struct {
	// OnClaim, if set, is told of each chunk as it is claimed.
	OnClaim func(Chunk)

	heap  *Heap
	taken []bool
	words *words
}

// NewClaims starts with no chunk claimed.
func (h *Heap) NewClaims() *Claims {
	return &Claims{heap: h, taken: make([]bool, h.Len()), words: &words{target: h.target}}
}

// Claimed reports whether a chunk has an owner.
func (c *Claims) Claimed(chunk Chunk) bool { return c.taken[chunk] }

// Claim takes a chunk, and reports whether it was still to be had. No pointer in it is followed, unless it is given to Follow.
func (c *Claims) Claim(chunk Chunk) bool {
	if c.taken[chunk] {
		return false
	}
	if c.taken[chunk] = true; c.OnClaim != nil {
		c.OnClaim(chunk)
	}
	return true
}

// Follow claims what some chunks reach, through chunks that are unclaimed. Those given are neither claimed nor counted for being given.
func (c *Claims) Follow(ctx context.Context, from []Chunk) (Tally, error) {
	roots := make([]target.Range, len(from))
	for i, chunk := range from {
		roots[i] = c.heap.Data(chunk)
	}
	return c.Reach(ctx, roots)
}

// Reach claims what the words in some ranges reach, through chunks that are unclaimed.
// Only a pointer to a chunk's start counts: one into its midst is too often stale.
func (c *Claims) Reach(ctx context.Context, roots []target.Range) (tally Tally, _ error) {
	var pending []Chunk
	scan := func(r target.Range) {
		for value := range c.heap.values(c.words, r) {
			if chunk, ok := c.heap.At(value); ok && c.Claim(chunk) {
				tally.add(c.heap.Size(chunk))
				pending = append(pending, chunk)
			}
		}
	}
	for (len(roots) > 0 || len(pending) > 0) && ctx.Err() == nil {
		if last := len(pending) - 1; last >= 0 {
			chunk := pending[last]
			pending = pending[:last]
			scan(c.heap.Data(chunk))
		} else {
			scan(roots[0])
			roots = roots[1:]
		}
	}
	return tally, context.Cause(ctx)
}

// SizeClass is the chunks of one size, which includes a header of 8 to 23 bytes, or is whole pages.
type SizeClass struct {
	Size target.Size
	Tally
}

// Rest returns what is unclaimed, and its sizes, those with the most bytes first.
func (c *Claims) Rest() (rest Tally, sizes []SizeClass) {
	bySize := map[target.Size]*SizeClass{}
	for chunk, r := range c.heap.Used() {
		if c.taken[chunk] {
			continue
		}
		class := bySize[r.Size()]
		if class == nil {
			class = &SizeClass{Size: r.Size()}
			bySize[r.Size()] = class
		}
		class.add(r.Size())
		rest.add(r.Size())
	}
	for _, class := range bySize {
		sizes = append(sizes, *class)
	}
	slices.SortFunc(sizes, func(a, b SizeClass) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(b.Size, a.Size)) })
	return rest, sizes
}
