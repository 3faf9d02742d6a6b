package outfile

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/jsa-tools/jsa/internal/format/hprof"
)

// blockSize is the JDK's for heap dumps.
const blockSize = 1 << 20

// blockWriter compresses each block as a gzip member of its own, several at a time. A reader can then unpack
// them in parallel, or seek. MAT does that if the first member's comment gives the size of a block.
type blockWriter struct {
	to io.Writer
	// ring has the block that is being filled at count, and the oldest after it.
	ring  []block
	count int
	err   error
}

type block struct {
	plain   []byte
	packed  bytes.Buffer
	packer  *gzip.Writer
	packing sync.WaitGroup
}

func newBlockWriter(to io.Writer) *blockWriter {
	return &blockWriter{to: to, ring: make([]block, 2*min(runtime.GOMAXPROCS(0), 8))}
}

func (w *blockWriter) current() *block { return &w.ring[w.count%len(w.ring)] }

func (w *blockWriter) Write(p []byte) (n int, _ error) {
	for n < len(p) && w.err == nil {
		b := w.current()
		more := min(len(p)-n, blockSize-len(b.plain))
		if b.plain, n = append(b.plain, p[n:n+more]...), n+more; len(b.plain) == blockSize {
			w.pack()
			w.advance()
		}
	}
	return n, w.err
}

// pack starts to compress the current block.
func (w *blockWriter) pack() {
	b := w.current()
	if b.packer == nil {
		// It fails only on an invalid level. This one is the JDK's default for heap dumps.
		b.packer, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)
	}
	b.packer.Reset(&b.packed)
	if w.count == 0 && bytes.HasPrefix(b.plain, []byte(hprof.Magic)) {
		b.packer.Comment = fmt.Sprint("HPROF BLOCKSIZE=", blockSize)
	}
	b.packing.Go(func() {
		// A buffer takes all that it is given.
		_, _ = b.packer.Write(b.plain)
		_ = b.packer.Close()
	})
}

// advance writes the oldest block, and makes it the current one.
func (w *blockWriter) advance() {
	w.count++
	b := w.current()
	if b.packing.Wait(); w.err == nil {
		_, w.err = b.packed.WriteTo(w.to)
	}
	b.plain = b.plain[:0]
}

// Close writes the blocks that are left.
func (w *blockWriter) Close() error {
	if w.count == 0 || len(w.current().plain) > 0 {
		w.pack()
	}
	for range w.ring {
		w.advance()
	}
	return w.err
}
