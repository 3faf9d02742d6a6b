package capture

import (
	"errors"
	"os"

	"github.com/jsa-tools/jsa/target"
)

// ErrNoRoom means that a capture could endanger the machine, and the JVM with it.
var ErrNoRoom = errors.New("no room for a copy of the heap")

// Plan says what a capture is expected to take.
type Plan struct {
	// Copy is the bytes to be copied, and Most what they could grow to.
	Copy, Most target.Size
	// Recorded is the bytes that will be read page by page: classes, stacks and the collector's tables.
	Recorded target.Size
	// AnalysisPerByte is the memory that the work on the copy will take for each of its bytes.
	AnalysisPerByte float64
	// TablesPerByte is what it is expected to take from a Scratch besides.
	TablesPerByte float64
	// TempDir is where the copy and the tables go if memory is short. Empty means $TMPDIR or /tmp, then /var/tmp.
	TempDir string
}

// Store is the room for a capture: memory, or an unlinked file. It is reserved before the stop.
type Store struct {
	// data is the memory, or a read-only mapping of the file.
	data []byte
	file *os.File
	plan Plan
	// room is the memory that the capture and its analysis may take in all.
	room target.Size
}

const (
	// overhead covers buffers, caches and the slack of Go's collector.
	overhead = 16 << 20
	// recordedCost is the memory that a recorded byte takes: itself, and the tables that are decoded
	// from it. Once more is left for Go's collector.
	recordedCost = 3
	pageSize     = 4096
)

// clearRoom leaves a quarter of what is free to the JVM, which goes on growing.
func clearRoom(free target.Size) target.Size { return free - free/4 }

// besides is the memory that a capture takes apart from the copy itself.
func (p Plan) besides(copied, recorded target.Size) target.Size {
	return overhead + recordedCost*recorded + target.Size(float64(copied)*p.AnalysisPerByte)
}

func (p Plan) tables() target.Size { return target.Size(float64(p.Copy) * p.TablesPerByte) }

// withGrowth allows for a heap that grows a little before the stop. If it grows more, room is reserved anew.
func (p Plan) withGrowth() target.Size { return p.Copy + p.Copy/4 + overhead }

// fits reports whether a capture of these sizes stays within the store's room.
func (s *Store) fits(copied, recorded target.Size) bool {
	return copied <= target.Size(len(s.data)) && s.memoryFor(copied, recorded) <= s.room
}

// Charge notes memory that stays with a sealed capture, so that the tables of its analysis get that much less.
func (s *Store) Charge(memory target.Size) { s.room -= min(s.room, memory) }

// memoryFor leaves out the tables.
func (s *Store) memoryFor(copied, recorded target.Size) target.Size {
	memory := s.plan.besides(copied, recorded)
	if s.file == nil {
		// The pages for the expected copy are taken already.
		memory += max(copied, s.plan.Copy)
	}
	return memory
}

// fill copies a range to an offset in the store. buffer is needed only for a file.
func (s *Store) fill(from target.Memory, r target.Range, at target.Size, buffer []byte) error {
	if s.file == nil {
		return from.Read(s.data[at:at+r.Size()], r.Start)
	}
	buffer = buffer[:r.Size()]
	if err := from.Read(buffer, r.Start); err != nil {
		return err
	}
	if _, err := s.file.WriteAt(buffer, int64(at)); err != nil {
		return target.Errorf(ErrNoRoom, "cannot write the copy of the heap: %w", err)
	}
	return nil
}
