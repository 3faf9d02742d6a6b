package corefile

import (
	"bytes"
	"debug/elf"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

// scattered returns an image with about this many blocks of data, in segments that do not end with them.
func scattered(t testing.TB, blocks int) *Image {
	im, random := parse(t, frozenSnapshot(1)), rand.NewChaCha8([32]byte{})
	im.Segments = nil
	for i := range blocks {
		data := make([]byte, blockSize+i%7*1000-3001)
		_, _ = random.Read(data)
		start := target.Address(i+1) << 20
		im.Segments = append(im.Segments, Segment{Range: target.Range{Start: start, End: start.Add(target.Size(len(data)))}, Data: data, Late: i%2 == 0})
	}
	return im
}

// lostBytes fails on any byte that is given out wrong.
func lostBytes(t *testing.T, want, got *Image) (lost int) {
	t.Helper()
	for _, s := range want.Segments {
		view, read := got.View(s.Range), make([]byte, len(s.Data))
		err := got.Read(read, s.Start)
		if whole := len(view) == len(s.Data); !bytes.HasPrefix(s.Data, view) || whole && (err != nil || !bytes.Equal(read, s.Data)) || !whole && !errors.Is(err, target.ErrUnreadable) {
			t.Fatalf("segment %v is wrong: %d bytes are viewed, and reading gave %v", s.Range, len(view), err)
		}
		lost += len(s.Data) - len(view)
	}
	return lost
}

func TestEveryFlippedBitInHeadersAndNotesIsRefused(t *testing.T) {
	file := written(t, scattered(t, 2))
	_, programs, _ := parseHeaders(file)
	for bit := range 8 * (programs[0].Off + programs[0].Filesz) {
		file[bit/8] ^= 1 << (bit % 8)
		if _, err := Parse(file, Options{}); err == nil {
			t.Fatalf("bit %d of byte %d went unnoticed", bit%8, bit/8)
		}
		file[bit/8] ^= 1 << (bit % 8)
	}
}

func TestFlippedBitInDataIsNeverGivenOut(t *testing.T) {
	want, random := scattered(t, 9), rand.New(rand.NewPCG(3, 4))
	file := written(t, want)
	covered := parse(t, file).checksums
	for range 300 {
		at, bit := covered.Start+random.Uint64N(covered.Size), byte(1)<<random.IntN(8)
		file[at] ^= bit
		got := parse(t, file)
		if got.Damaged() {
			t.Fatal("a block was checked before it was read")
		}
		if lost := lostBytes(t, want, got); lost == 0 || lost > 3*blockSize || !got.Damaged() {
			t.Fatalf("a flip in byte %d lost %d bytes; damaged: %t", at, lost, got.Damaged())
		}
		file[at] ^= bit
	}
}

func TestLargeSegmentIsCheckedOnAllCores(t *testing.T) {
	want := scattered(t, 2)
	data := bytes.Repeat([]byte("heap."), 3*blocksPerWorker*blockSize/5)
	want.Segments = append(want.Segments, Segment{Range: target.Range{Start: 1 << 30, End: target.Address(1<<30 + len(data))}, Data: data, Late: true})
	file := written(t, want)
	if lost := lostBytes(t, want, parse(t, file)); lost != 0 {
		t.Errorf("%d bytes of a sound file are lost", lost)
	}
	if cut := parse(t, file[:len(file)-1]); lostBytes(t, want, cut) > blockSize || cut.Damaged() {
		t.Errorf("a file that lacks one byte has lost more than a block, or is called damaged")
	}
	file[len(file)-1] ^= 1
	if lost := lostBytes(t, want, parse(t, file)); lost == 0 || lost > blockSize {
		t.Errorf("a flip in the last block lost %d bytes", lost)
	}
}

func TestChecksumsLeaveAnELFCore(t *testing.T) {
	if file, err := elf.NewFile(bytes.NewReader(written(t, scattered(t, 2)))); err != nil || file.Type != elf.ET_CORE || len(file.Progs) != 3 {
		t.Errorf("%+v, %v", file, err)
	}
}
