package gc

import (
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// staleThreads takes a JavaThread to the forwarding tables of the generations that have started
// to relocate since generational ZGC last brought its roots up to date. The plain addresses that
// such a thread holds are all from before then, even where their pages have been used again.
type staleThreads map[target.Address][]*forwardingTable

// staleThreads reads the colour of each thread that holds roots.
func (z *generationalZGC) staleThreads(roots []heap.RootSet) staleThreads {
	stale := staleThreads{}
	for _, set := range roots {
		if set.Kind != heap.RootThread {
			continue
		}
		bit, found := z.threadColour(set.Thread)
		for generation, state := range [...]uint64{youngGeneration: youngStateBits, oldGeneration: oldStateBits} {
			if found && !z.inState(bit, state) {
				stale[set.Thread] = append(stale[set.Thread], z.tables[generation])
			}
		}
	}
	return stale
}

// threadColour returns the remap bit that a thread holds to be good. Its copy of the masks is not
// exported: it lies near the start of the Thread, the good mask and then the bad one, its complement.
func (z *generationalZGC) threadColour(thread target.Address) (bit uint64, found bool) {
	const searched = 16
	words := z.vm.Reader().Words(thread, searched)
	for i := 0; i+1 < len(words); i++ {
		good, bad := words[i], words[i+1]
		if bit := z.remapBit(good); good&^remapBits == 0 && good^bad == remapBits && bits.OnesCount64(bit) == 1 {
			return bit, true
		}
	}
	return 0, false
}

// moved reports whether a word that a thread holds is the plain address of an object that has left it since.
func (s staleThreads) moved(thread target.Address, word uint64) bool {
	for _, table := range s[thread] {
		if a, view := target.Address(word), table.heap.view; view.Contains(a) {
			from := zOffset(a.Sub(view.Start))
			if to, err := table.forward(from); err == nil && to != from {
				return true
			}
		}
	}
	return false
}
