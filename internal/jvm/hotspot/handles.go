package hotspot

import "github.com/jsa-tools/jsa/target"

// The JVM's C++ code holds objects through slots in its thread's HandleArea, an arena of which nothing is exported.
// An arena has, in this order, pointers to its first chunk and its current one, and to that one's top and end.
// A chunk has the next one, its length, from JDK 25 a stamp, and then its bytes.
const (
	arenaFirst, arenaCurrent, arenaTop, arenaEnd = 0, 1, 2, 3
	arenaChunkNext, arenaChunkLength             = 0, 1
	plainChunkHeader, stampedChunkHeader         = 2, 3
	// handleChunkSize is the length of a HandleArea's first chunk. The thread's other arena starts with a longer one.
	handleChunkSize = 216
)

// handleArea says where the pointers of a thread's arena lie: so many words into the struct that this word of the thread points to.
type handleArea struct {
	inThread, inArena int
	// chunkHeader is the words before a chunk's bytes.
	chunkHeader int
	found       bool
}

// handles returns the references that a thread's C++ frames hold.
func (vm *VM) handles(t Thread) (words []uint64) {
	// The bound on words is for all chunks together, since their list may be a loop.
	const maxChunks, maxWords = 1 << 10, 1 << 20
	if !vm.handleArea.found && !vm.findHandleArea(t) {
		return nil
	}
	r := vm.Reader()
	arena := wordAt(r.Element(t.Address, vm.handleArea.inThread), vm.handleArea.inArena)
	current := r.Element(arena, arenaCurrent)
	for chunk, n := r.Element(arena, arenaFirst), 0; chunk != 0 && n < maxChunks; chunk, n = r.Element(chunk, arenaChunkNext), n+1 {
		start := wordAt(chunk, vm.handleArea.chunkHeader)
		end := start + r.Element(chunk, arenaChunkLength)
		if chunk == current {
			end = min(end, r.Element(arena, arenaTop))
		}
		if words = append(words, r.Words(start, r.Limit("handles", int64(end-start)/8, maxWords-len(words)))...); chunk == current {
			break
		}
	}
	return words
}

// findHandleArea looks for the place in one thread, which is the same in all.
func (vm *VM) findHandleArea(t Thread) bool {
	const maxThreadSize, arenaHeaderWords = 1 << 12, 4
	for i, word := range vm.Reader().Words(t.Address, int(min(vm.Tables.SizeOf("Thread"), maxThreadSize)/8)) {
		for header := 0; header < arenaHeaderWords && mayBeMalloced(target.Address(word)); header++ {
			r := vm.Reader()
			arena := wordAt(target.Address(word), header)
			first, current, top := r.Element(arena, arenaFirst), r.Element(arena, arenaCurrent), r.Element(arena, arenaTop)
			if !mayBeMalloced(first) || !mayBeMalloced(current) || top < current || r.Element(first, arenaChunkLength) != handleChunkSize {
				continue
			}
			end, length := r.Element(arena, arenaEnd), r.Element(current, arenaChunkLength)
			for _, chunkHeader := range []int{plainChunkHeader, stampedChunkHeader} {
				if top <= end && end == wordAt(current, chunkHeader)+length {
					vm.handleArea = handleArea{inThread: i, inArena: header, chunkHeader: chunkHeader, found: true}
					return true
				}
			}
		}
	}
	return false
}
