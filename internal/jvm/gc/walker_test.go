package gc

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// madeHeap is memory that starts at the address 0.
type madeHeap struct {
	target.Target
	data []byte
}

func (m *madeHeap) Read(buf []byte, a target.Address) error {
	copy(buf, m.data[a:][:len(buf)])
	return nil
}

// A watched class goes by the slow path alone, and the others by the hot loop wherever it can.
func TestHotLoopAndSlowPathCountWhatWasMade(t *testing.T) {
	const classes, headerSize, unlocked = 300, 12, 1
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 16 {
		alignment, slow := wordSize<<(round%2), round/2%2 == 1
		memory := &madeHeap{data: make([]byte, alignment)}
		format := heap.Format{AddressSize: 8, Alignment: alignment, HeaderSize: headerSize, Klasses: heap.Encoding{Enabled: true}}
		table := newClassTable(&Source{VM: &hotspot.VM{Target: memory, Format: format}}, nil)
		var words []heap.ClassWord
		for i := range classes {
			size := target.Size(16 + random.IntN(80)).AlignUp(alignment)
			k := &kind{Tally: heap.Tally{Class: &heap.Class{InstanceSize: size}}, sizing: heap.Sizing{Fixed: size}, watched: slow}
			if i%2 == 0 {
				k.Class, k.sizing = &heap.Class{Element: heap.Int}, heap.Sizing{Fixed: 16, PerUnit: 1 << random.IntN(4), CountAt: headerSize}
			}
			words = append(words, heap.ClassWord(random.Uint32()))
			table.kinds[words[i]] = k
		}

		want, s := map[*heap.Class]heap.Tally{}, &survey{}
		for range 1 + random.IntN(2*lanes) {
			start := target.Address(len(memory.data))
			for range 1 + random.IntN(8000) {
				word, length := words[random.IntN(classes)], random.IntN(30)
				if random.IntN(2000) == 0 {
					length = random.IntN(windowSize)
				}
				k := table.kinds[word]
				object := make([]byte, (k.sizing.Fixed + target.Size(length)*k.sizing.PerUnit).AlignUp(alignment))
				binary.LittleEndian.PutUint64(object, unlocked)
				binary.LittleEndian.PutUint64(object[wordSize:], uint64(word)|uint64(length)<<32)
				memory.data = append(memory.data, object...)
				want[k.Class] = heap.Tally{Class: k.Class, Instances: want[k.Class].Instances + 1, Bytes: want[k.Class].Bytes + target.Size(len(object))}
			}
			s.spans = append(s.spans, span{Range: target.Range{Start: start, End: target.Address(len(memory.data))}})
		}

		if err := s.walk([]*walker{{survey: s, table: table}}); err != nil {
			t.Fatalf("round %d: %v", round, err)
		}
		tallies := sumTables([]*classTable{table})
		if len(tallies) != len(want) {
			t.Fatalf("round %d: %d classes, want %d", round, len(tallies), len(want))
		}
		for _, got := range tallies {
			if got != want[got.Class] {
				t.Fatalf("round %d: %+v, want %+v", round, got, want[got.Class])
			}
		}
	}
}

func TestWalkerPanicsOnTheCallingGoroutine(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the panic was lost")
		}
	}()
	// Reading past the end of a madeHeap panics.
	s := &survey{spans: []span{{Range: target.Range{Start: 8, End: 64}}}}
	table := newClassTable(&Source{VM: &hotspot.VM{Target: &madeHeap{}}}, nil)
	t.Errorf("the walk returned %v", s.walk([]*walker{{survey: s, table: table}}))
}
