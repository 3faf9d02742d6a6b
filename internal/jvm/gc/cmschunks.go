package gc

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// withoutLargeChunks cuts the large free chunks out of the old generation, so that a capture
// does not copy them. CMS keeps them in a tree whose nodes lie inside the chunks, and exports
// none of its layout. So any word of a node that leads to another node counts as a link; a
// chunk that is missed this way is only copied in vain.
func (f *freeListSpace) withoutLargeChunks(vm *hotspot.VM, space target.Address, whole span) (spans []span) {
	const (
		worthCutting = 256 << 10
		// The links are among this many words, in a node and in the dictionary that holds the root.
		linkWords = 32
		maxNodes  = 1 << 10
	)
	// A chunk in the tree goes on with a pointer to its node, and then the node.
	nodeAt := target.Address(f.ChunkSize + wordSize)
	dictionary := vm.Tables.Field("CompactibleFreeListSpace::_dictionary")
	r := vm.Reader()
	links := r.Words(r.Pointer(space, dictionary), linkWords)
	var free []target.Range
	for seen := map[target.Address]bool{}; len(links) > 0 && len(seen) < maxNodes; {
		node := target.Address(links[len(links)-1])
		links = links[:len(links)-1]
		chunk := node - nodeAt
		if seen[node] || !whole.Contains(chunk) || r.PointerAt(node-target.Address(wordSize)) != node {
			continue
		}
		seen[node] = true
		size, isFree := f.freeChunk(r.UintAt(chunk, wordSize), r.UintAt(chunk.Add(wordSize), wordSize))
		if isFree && size <= whole.End.Sub(chunk) {
			links = append(links, r.Words(node, linkWords)...)
			if size >= worthCutting {
				free = append(free, target.Range{Start: chunk, End: chunk.Add(size)})
			}
		}
	}
	slices.SortFunc(free, func(a, b target.Range) int { return cmp.Compare(a.Start, b.Start) })
	for _, chunk := range free {
		if before := whole; chunk.Start >= whole.Start {
			before.End, whole.Start = chunk.Start, chunk.End
			spans = append(spans, before)
		}
	}
	return append(spans, whole)
}
