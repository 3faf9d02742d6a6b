package mapped

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
)

func packed(level int, plain []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level)
	_, _ = w.Write(plain)
	_ = w.Close()
	return out.Bytes()
}

func noise(seed byte, n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(p)
	return p
}

func TestBlocksReadAsOneStreamDoes(t *testing.T) {
	var small []byte
	for i := range 70 {
		small = append(small, packed(gzip.BestSpeed, bytes.Repeat(noise(byte(i), 100), i))...)
	}
	damaged := slices.Clone(small)
	damaged[len(damaged)-5]++
	for name, c := range map[string]struct {
		file     []byte
		parallel bool
	}{
		"small blocks":           {small, true},
		"blocks that hold gzip":  {slices.Concat(small, packed(gzip.NoCompression, small), small), true},
		"blocks across a window": {bytes.Repeat(packed(gzip.NoCompression, noise(0, maxBlock-1)), 5), true},
		"a large member":         {slices.Concat(small, packed(gzip.BestSpeed, make([]byte, maxBlock+1)), small), false},
		"cut short":              {slices.Concat(small, packed(gzip.NoCompression, noise(0, 999))[:500]), false},
		"a wrong checksum":       {damaged, false},
		"junk at the end":        {slices.Concat(small, []byte("this is no member")), true},
	} {
		stream, _ := gzip.NewReader(bytes.NewReader(c.file))
		want, wantErr := io.ReadAll(stream)
		r := newBlockReader(bytes.NewReader(c.file))
		got, err := io.ReadAll(r)
		if r.Close(); !bytes.Equal(got, want) || !errors.Is(err, wantErr) || (r.rest == nil) != c.parallel {
			t.Errorf("%s: %d bytes and %v, want %d and %v; all in parallel: %t", name, len(got), err, len(want), wantErr, r.rest == nil)
		}
	}
}
