package corefile

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

// exercise wants an image, however damaged, to keep its order and to agree with itself.
func exercise(t *testing.T, data []byte) {
	im, err := Parse(data, Options{})
	if err != nil {
		return
	}
	// Made-up paths must not lead to this machine's files.
	im.files = nil
	for i, s := range im.Segments {
		if s.Start >= s.End || i > 0 && s.Start < im.Segments[i-1].End {
			t.Fatalf("segment %v is out of order", s.Range)
		}
		view := im.View(s.Range)
		read := make([]byte, len(view))
		if err := im.Read(read, s.Start); err != nil || !bytes.Equal(read, view) || im.checksums == nil && !bytes.Equal(view, s.Data) {
			t.Fatalf("segment %v reads otherwise than it is viewed: %v", s.Range, err)
		}
		_ = im.Read(make([]byte, 16), s.End-8)
	}
	for _, m := range im.Maps {
		im.Symbols(m)
		_, _ = im.OwnPages(m.Range)
		im.View(target.Range{Start: m.Start + 1, End: m.End})
	}
}

func TestSeededCorruption(t *testing.T) {
	random, whole := rand.New(rand.NewPCG(1, 2)), frozenSnapshot(1)
	for range 5000 {
		data := bytes.Clone(whole)
		for range 1 + random.IntN(3) {
			fill := []byte{0, 0xff, byte(random.Uint32())}[random.IntN(3)]
			copy(data[random.IntN(len(data)):], bytes.Repeat([]byte{fill}, 1<<random.IntN(4)))
		}
		exercise(t, data)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(frozenSnapshot(1))
	f.Add(bytes.ReplaceAll(frozenSnapshot(1), []byte("JSA"), []byte("ANY")))
	f.Add(written(f, scattered(f, 1)))
	f.Fuzz(exercise)
}
