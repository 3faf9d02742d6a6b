package corefile

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"runtime"
	"sync/atomic"

	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/sys/workers"
	"github.com/jsa-tools/jsa/target"
)

const (
	// checkedMark stands in the padding of the ELF identification of a file that has checksums.
	// Without it, damage that hides their note would pass for a file that never had one.
	checkedMark = "JSA"
	// blockSize is small enough that a command which reads a few words checks little.
	blockSize = 64 << 10
	sumSize   = crc32.Size
	// blocksPerWorker is the least work that is worth another goroutine.
	blocksPerWorker = 256
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checksumsHead starts the note of checksums. One for each block follows, and then one for all of the file before it.
type checksumsHead struct {
	Version, BlockSize uint32
	// Start and Size give the part of the file that the blocks cover.
	Start, Size uint64
}

func (h checksumsHead) blocks() uint64 {
	return h.Size/uint64(h.BlockSize) + min(h.Size%uint64(h.BlockSize), 1)
}

func (h checksumsHead) noteSize() uint64 { return uint64(binary.Size(h)) + (h.blocks()+1)*sumSize }

// inParallel divides the blocks from first up to end among the cores.
func inParallel(first, end uint64, work func(first, end uint64)) {
	n := min(uint64(runtime.GOMAXPROCS(0)), (end-first)/blocksPerWorker)
	if n < 2 {
		work(first, end)
		return
	}
	_ = workers.Run(context.Background(), int(n), func(_ context.Context, i int) error {
		work(first+(end-first)*uint64(i)/n, first+(end-first)*uint64(i+1)/n)
		return nil
	})
}

// sumBlocks returns the checksum of each block of the contents, as they will follow one another in the file.
func sumBlocks(h checksumsHead, contents [][]byte) []uint32 {
	sums := make([]uint32, h.blocks())
	inParallel(0, h.blocks(), func(first, end uint64) {
		offset := uint64(0)
		for _, data := range contents {
			for at, stop := max(offset, first*blockSize), min(offset+uint64(len(data)), end*blockSize); at < stop; {
				block := at / blockSize
				next := min((block+1)*blockSize, stop)
				sums[block], at = crc32.Update(sums[block], castagnoli, data[at-offset:next-offset]), next
			}
			offset += uint64(len(data))
		}
	})
	return sums
}

// checksums checks each block of a file when it is first read. A nil one accepts all.
type checksums struct {
	checksumsHead
	file, sums []byte
	verdicts   []atomic.Uint32
	damaged    atomic.Bool
}

// The verdicts on a block.
const (
	unread uint32 = iota
	sound
	unsound
)

var errDamagedHead = fmt.Errorf("%w: the snapshot's headers or notes are damaged", mapped.ErrForeign)

// readChecksums checks the headers and notes. body is part of the file.
func readChecksums(file, body []byte) (*checksums, error) {
	c := &checksums{file: file}
	n, err := binary.Decode(body, binary.LittleEndian, &c.checksumsHead)
	if err != nil || c.BlockSize == 0 || c.blocks() > uint64(len(body)) || c.noteSize() != uint64(len(body)) {
		return nil, errDamagedHead
	}
	last := len(body) - sumSize
	if before := file[:offsetIn(file, body)+uint64(last)]; crc32.Checksum(before, castagnoli) != binary.LittleEndian.Uint32(body[last:]) {
		return nil, errDamagedHead
	}
	c.sums, c.verdicts = body[n:last], make([]atomic.Uint32, c.blocks())
	return c, nil
}

// offsetIn locates what part has returned.
func offsetIn(file, data []byte) uint64 { return uint64(cap(file) - cap(data)) }

// soundStart returns the longest start of data, a part of the file, that matches its checksums.
func (c *checksums) soundStart(data []byte) []byte {
	if c == nil || len(data) == 0 {
		return data
	}
	at, size := offsetIn(c.file, data)-c.Start, uint64(c.BlockSize)
	if at >= c.Size || uint64(len(data)) > c.Size-at {
		c.damaged.Store(true)
		return nil
	}
	first, end := at/size, (at+uint64(len(data))-1)/size+1
	if end-first > blocksPerWorker {
		inParallel(first, end, func(first, end uint64) {
			for block := first; block < end; block++ {
				c.isSound(block)
			}
		})
	}
	for block := first; block < end; block++ {
		if !c.isSound(block) {
			return data[:max(block*size, at)-at]
		}
	}
	return data
}

func (c *checksums) isSound(block uint64) bool {
	verdict := c.verdicts[block].Load()
	if verdict == unread {
		at := block * uint64(c.BlockSize)
		size := min(uint64(c.BlockSize), c.Size-at)
		switch data := part(c.file, c.Start+at, size); {
		case uint64(len(data)) < size:
			// What is left of a block that is cut short cannot be checked.
			verdict = unsound
		case crc32.Checksum(data, castagnoli) == binary.LittleEndian.Uint32(c.sums[block*sumSize:]):
			verdict = sound
		default:
			verdict = unsound
			c.damaged.Store(true)
		}
		c.verdicts[block].Store(verdict)
	}
	return verdict == sound
}

// Damaged reports whether a block that has been asked for did not match its checksum. Such a block reads as missing.
func (im *Image) Damaged() bool { return im.checksums != nil && im.checksums.damaged.Load() }

func (im *Image) unsound(a target.Address) error {
	if !im.Damaged() {
		return im.missing(a)
	}
	return target.Errorf(target.ErrUnreadable, "%v lies in a damaged part of the file", a)
}
