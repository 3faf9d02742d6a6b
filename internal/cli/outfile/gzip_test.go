package outfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestAHeapDumpIsPackedInBlocksAsTheJDKDoes(t *testing.T) {
	for _, size := range []int{100, blockSize, 17*blockSize + 5} {
		plain := make([]byte, size)
		copy(plain, "JAVA PROFILE 1.0.2\x00")
		for at := 50; at < size; at += 1000 {
			plain[at] = byte(at / blockSize)
		}
		var packed bytes.Buffer
		w := newBlockWriter(&packed)
		for part := range slices.Chunk(plain, 700_001) {
			_, _ = w.Write(part)
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		comment := "HPROF BLOCKSIZE=1048576"
		for want := range slices.Chunk(plain, blockSize) {
			member, err := gzip.NewReader(&packed)
			if err != nil {
				t.Fatal(err)
			}
			member.Multistream(false)
			if got, err := io.ReadAll(member); err != nil || !bytes.Equal(got, want) || member.Comment != comment {
				t.Fatalf("a block of %d has %d bytes and the comment %q (%v)", len(want), len(got), member.Comment, err)
			}
			comment = ""
		}
		if packed.Len() != 0 {
			t.Errorf("%d bytes follow the last block", packed.Len())
		}
	}
}

func TestAFailedBlockFailsTheFile(t *testing.T) {
	closed, _ := os.Open(os.DevNull)
	_ = closed.Close()
	w := newBlockWriter(closed)
	_, _ = io.Copy(w, strings.NewReader("text"))
	if err := w.Close(); !errors.Is(err, os.ErrClosed) {
		t.Errorf("Close gives %v", err)
	}
}
