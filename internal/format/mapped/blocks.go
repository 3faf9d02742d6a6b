package mapped

import (
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"sync"

	"github.com/klauspost/compress/gzip"
)

const (
	// maxBlock is twice the blocks that the JDK and jsa write.
	maxBlock   = 2 << 20
	gzipMagic  = "\x1f\x8b\x08"
	gzipHeader = 10
)

// blockReader unpacks a gzip file, and does so in parallel for as long as its members are small.
// A member does not give its length, so whatever looks like the start of one is tried, and those that follow each other are kept.
type blockReader struct {
	file io.ReaderAt
	// One batch is unpacked while the other is read.
	reading, next *batch
	unpacking     sync.WaitGroup
	// rest is set from the first member on that is large, damaged or cut short.
	rest io.Reader
}

// batch is the members in a window of the file.
type batch struct {
	window  []byte
	members []member
	// ready is their contents that have not been read, and end is where in the file the next member starts.
	ready [][]byte
	end   int64
}

type member struct {
	// These are offsets in the window. end is 0 unless the member is whole and sound.
	start, end int
	plain      bytes.Buffer
	unpacker   gzip.Reader
}

func newBlockReader(file io.ReaderAt) *blockReader {
	members := 2 * min(runtime.GOMAXPROCS(0), 8)
	newBatch := func() *batch {
		return &batch{window: make([]byte, max(members*maxBlock/4, 2*maxBlock)), members: make([]member, members)}
	}
	r := &blockReader{file: file, reading: newBatch(), next: newBatch()}
	r.unpacking.Go(func() { r.next.unpack(file, 0) })
	return r
}

func (r *blockReader) Read(p []byte) (int, error) {
	for r.rest == nil {
		if ready := r.reading.ready; len(ready) > 0 {
			n := copy(p, ready[0])
			if ready[0] = ready[0][n:]; len(ready[0]) == 0 {
				r.reading.ready = ready[1:]
			}
			return n, nil
		}
		r.unpacking.Wait()
		if at := r.next.end; len(r.next.ready) > 0 {
			r.reading, r.next = r.next, r.reading
			r.unpacking.Go(func() { r.next.unpack(r.file, at) })
		} else if rest, err := gzip.NewReader(io.NewSectionReader(r.file, at, math.MaxInt64-at)); err != nil {
			return 0, err
		} else {
			r.rest = rest
		}
	}
	return r.rest.Read(p)
}

// Close returns when the file is no longer read.
func (r *blockReader) Close() { r.unpacking.Wait() }

// unpack takes the offset of a member. Whatever goes wrong only ends the batch, since reading on in one stream will meet it again.
func (b *batch) unpack(file io.ReaderAt, at int64) {
	n, _ := file.ReadAt(b.window, at)
	window, members := b.window[:n], b.members[:0]
	var all sync.WaitGroup
	for start := 0; start < n && len(members) < cap(members); start = nextHeader(window, start+1) {
		members = members[:len(members)+1]
		m := &members[len(members)-1]
		m.start = start
		all.Go(func() { m.unpack(window) })
	}
	all.Wait()
	end := 0
	b.ready = nil
	for i := range members {
		if m := &members[i]; m.start == end && m.end != 0 {
			b.ready, end = append(b.ready, m.plain.Bytes()), m.end
		}
	}
	b.end = at + int64(end)
}

// nextHeader finds a header with no time stamp, as a block's is. If there is none it returns the length.
func nextHeader(window []byte, from int) int {
	const stampAt, noStamp = 4, "\x00\x00\x00\x00"
	for {
		i := bytes.Index(window[from:], []byte(gzipMagic))
		if i < 0 || len(window)-from-i < gzipHeader {
			return len(window)
		}
		if from += i; bytes.HasPrefix(window[from+stampAt:], []byte(noStamp)) {
			return from
		}
		from++
	}
}

func (m *member) unpack(window []byte) {
	// From a reader of single bytes, gzip takes no more than it needs.
	packed := bytes.NewReader(window[m.start:])
	m.plain.Reset()
	if m.end = 0; m.unpacker.Reset(packed) != nil {
		return
	}
	m.unpacker.Multistream(false)
	if _, err := io.CopyN(&m.plain, &m.unpacker, maxBlock); errors.Is(err, io.EOF) {
		m.end = len(window) - packed.Len()
	}
}
