package heaptest_test

import (
	"encoding/binary"
	"flag"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

var damagedHeaps = flag.Uint64("damaged-heaps", 150, "how many built heaps to damage")

// The damage follows from the heap, so the seed in a subtest's name repeats it. A hang ends at the timeout of go test, which names the seed too.
func TestADamagedHeapGivesAnAnswerOrAnError(t *testing.T) {
	// An undamaged heap takes a tenth of this at most.
	const allocationLimit = 32 << 20
	heaptest.EachRandom(t, *damagedHeaps, func(t *testing.T, b *heaptest.Builder) {
		defer func() {
			if cause := recover(); cause != nil {
				t.Fatalf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		random := rand.New(rand.NewPCG(uint64(len(b.Memory)), uint64(len(b.Objects))))
		for range 1 + random.IntN(60) {
			damage(b, random)
		}
		before := allocated()
		for _, h := range []*heap.Heap{b.Heap(), b.Graph().Heap} {
			for _, built := range b.Objects {
				o := h.At(built.Address)
				_, _ = o.Name()
				_, _ = collections.NewReader(h, 1000).Read(o, 0, 1000)
			}
		}
		if ix, err := b.Graph().Index(t.Context(), heap.Scope(random.IntN(int(heap.All)+1))); err == nil {
			for _, a := range analyses {
				_, _ = a.run(t.Context(), ix, b.Objects[random.IntN(len(b.Objects))].Address)
			}
		}
		if n := allocated() - before; n > allocationLimit {
			t.Errorf("%d MB were allocated", n>>20)
		}
	})
}

// damage changes half a word. What stands elsewhere in the heap gives an object another class, or a reference a wrong end.
func damage(b *heaptest.Builder, random *rand.Rand) {
	start := b.Objects[0].Address
	object := func() *heaptest.Object { return b.Objects[random.IntN(len(b.Objects))] }
	o, other := object(), object()
	offset := target.Size(4 * random.IntN(int(min(o.Size, 48))/4))
	at := b.Memory[o.Address.Sub(start)+offset:]
	old, alike := binary.LittleEndian.Uint32(at), binary.LittleEndian.Uint32(b.Memory[other.Address.Sub(start)+offset%other.Size:])
	reference := uint32(other.Address >> b.Format.Oops.Shift)
	choices := []uint32{0, 1, math.MaxUint32, math.MaxInt32, random.Uint32(), old ^ 1<<random.IntN(32), old + 1, old + 8, old - 8, alike, alike, alike, reference, reference, reference}
	binary.LittleEndian.PutUint32(at, choices[random.IntN(len(choices))])
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
