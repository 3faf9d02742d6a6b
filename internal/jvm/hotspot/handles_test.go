package hotspot

import (
	"encoding/binary"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

// wordMemory holds the given words, and zeros elsewhere.
type wordMemory struct {
	target.Target
	words map[target.Address]target.Address
}

func (wordMemory) Arch() target.Arch { return target.AMD64 }

func (m wordMemory) Read(p []byte, a target.Address) error {
	clear(p)
	for at, word := range m.words {
		if a <= at && at.Sub(a)+8 <= target.Size(len(p)) {
			binary.LittleEndian.PutUint64(p[at.Sub(a):], uint64(word))
		}
	}
	return nil
}

func TestHandleChunksThatFormALoop(t *testing.T) {
	const thread, arena, chunk, chunkWords = 0x10000, 0x20000, 0x30000, 1 << 14
	vm := (&VM{fixed: &fixed{handleArea: handleArea{chunkHeader: plainChunkHeader, found: true}}}).On(wordMemory{words: map[target.Address]target.Address{
		thread: arena, wordAt(arena, arenaFirst): chunk,
		wordAt(chunk, arenaChunkNext): chunk, wordAt(chunk, arenaChunkLength): 8 * chunkWords,
	}})
	if n := len(vm.handles(Thread{Address: thread})); n < chunkWords || n > 1<<20 {
		t.Errorf("%d handles were read, want one chunk's at least and 8 MB at most", n)
	}
}
