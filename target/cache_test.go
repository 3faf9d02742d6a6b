package target

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

// patternMemory has a byte at every address but those in one hole, and spoils the buffer when it fails.
type patternMemory struct{ hole Range }

func (m patternMemory) Read(p []byte, a Address) error {
	for i := range p {
		at := a.Add(Size(i))
		if m.hole.Contains(at) {
			clear(p)
			return ErrUnreadable
		}
		p[i] = byte(at % 251)
	}
	return nil
}

func TestCacheReadsWhatMemoryHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place := rapid.Uint64Max(4 * blockSize)
		hole := Address(place.Draw(t, "hole"))
		mem := patternMemory{Range{hole, hole + pageSize}}
		cache := NewCache(mem, 2*blockSize)
		for _, start := range rapid.SliceOfN(place, 1, 8).Draw(t, "runs") {
			step := rapid.SampledFrom([]int{pageSize, -pageSize, 100}).Draw(t, "step")
			for i := range 8 {
				a, got, want := Address(start)+Address(i*step), make([]byte, 200), make([]byte, 200)
				if err, wantErr := cache.Read(got, a), mem.Read(want, a); (err == nil) != (wantErr == nil) || !bytes.Equal(got, want) {
					t.Fatalf("at %v: got %v, %v, want %v, %v", a, got, err, want, wantErr)
				}
			}
		}
	})
}

// heldMemory is a Viewer that records how far it was read.
type heldMemory struct{ end Address }

func (*heldMemory) View(Range) []byte { return nil }

func (m *heldMemory) Read(p []byte, a Address) error {
	m.end = max(m.end, a.Add(Size(len(p))))
	return nil
}

func TestCacheReadsNoFurtherThanAskedInACore(t *testing.T) {
	mem := &heldMemory{}
	cache := NewCache(mem, 1<<20)
	for page := Address(blockSize); page < 3*blockSize; page += pageSize {
		if err := cache.Read(make([]byte, 8), page); err != nil || mem.end != page+pageSize {
			t.Fatalf("a read at %v went on to %v: %v", page, mem.end, err)
		}
	}
}
