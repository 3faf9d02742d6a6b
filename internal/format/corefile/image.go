// Package corefile reads ELF core files as targets, and writes them. It knows nothing of Java.
// docs/snapshot-format.md describes what a snapshot adds to a plain core.
package corefile

import (
	"os"
	"path"
	"slices"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Image is a process at one moment. It implements target.Target, target.Viewer, target.Pager and target.SymbolSource.
type Image struct {
	Machine target.Arch
	// Segments is in ascending order.
	Segments []Segment
	Maps     []target.Mapping
	Tasks    []target.Thread
	PID      int
	// Command is the start of the command line, and Auxv the process's auxiliary vector. Debuggers use them.
	Command string
	Auxv    []byte
	// Signal is what ended the process, or nil.
	Signal *target.Signal
	// Origin is nil for a core that jsa did not write.
	Origin *Origin
	// Residency is nil for a core, and for a snapshot that does not tell it.
	Residency *procfs.Residency
	// SymbolTables returns the symbols that travel with the image, by the address of their file's first mapping.
	SymbolTables func() map[target.Address][]target.Symbol
	// CutOff is how many bytes are missing from the end of the file.
	CutOff target.Size

	// unlisted is set for a core that has no list of its mapped files.
	unlisted bool
	// files is nil for an image that must do without any.
	files *originals
	// checksums is nil for a file that has none.
	checksums *checksums
}

// Segment is a run of addresses. Data holds the start of it.
type Segment struct {
	target.Range
	Data []byte
	// ZeroTail is set when the rest is known to be zeros. Otherwise it is missing.
	ZeroTail bool
	// Late puts the data at the end of the file, so that a copy which is cut short loses it first.
	Late bool
}

func (s Segment) held() target.Range {
	return target.Range{Start: s.Start, End: s.Start.Add(target.Size(len(s.Data)))}
}

// Arch implements target.Target.
func (im *Image) Arch() target.Arch { return im.Machine }

// Mappings implements target.Target.
func (im *Image) Mappings() ([]target.Mapping, error) { return im.Maps, nil }

// Threads implements target.Target.
func (im *Image) Threads() ([]target.Thread, error) { return im.Tasks, nil }

// OpenMapped implements target.Target. The file has been checked to be the same build.
func (im *Image) OpenMapped(m target.Mapping) (*os.File, error) {
	if im.files == nil {
		return nil, target.Errorf(target.ErrUnreadable, "%s is not part of the snapshot", m.Path)
	}
	return im.files.open(m.Path)
}

// Symbols implements target.SymbolSource.
func (im *Image) Symbols(first target.Mapping) []target.Symbol {
	if im.SymbolTables == nil {
		return nil
	}
	return im.SymbolTables()[first.Start]
}

// View implements target.Viewer. It runs on through segments whose data is adjacent too.
func (im *Image) View(r target.Range) []byte {
	i, found := slices.BinarySearchFunc(im.Segments, r.Start, Segment.Compare)
	if !found || !im.Segments[i].held().Contains(r.Start) {
		return nil
	}
	data := im.Segments[i].Data[r.Start.Sub(im.Segments[i].Start):]
	for _, next := range im.Segments[i+1:] {
		n := len(data)
		if target.Size(n) >= r.Size() || next.Start != r.Start.Add(target.Size(n)) || len(next.Data) == 0 || n == cap(data) || &data[:n+1][n] != &next.Data[0] {
			break
		}
		data = data[:n+len(next.Data)]
	}
	return im.checksums.soundStart(data[:min(target.Size(len(data)), r.Size())])
}

// OwnPages implements target.Pager, for a range within one mapping. Anonymous memory that is
// missing counts as having data, or it would be taken for zeros.
func (im *Image) OwnPages(r target.Range) (own []target.Range, _ error) {
	var zeros []target.Range
	i, _ := slices.BinarySearchFunc(im.Segments, r.Start, Segment.Compare)
	for ; i < len(im.Segments) && im.Segments[i].Start < r.End; i++ {
		s := im.Segments[i]
		if part := s.held().Intersect(r); part.Size() > 0 {
			own = append(own, part)
		}
		if tail := (target.Range{Start: s.held().End, End: s.End}); s.ZeroTail && tail.Size() > 0 {
			zeros = append(zeros, tail)
		}
	}
	if i, found := slices.BinarySearchFunc(im.Maps, r.Start, target.Mapping.Compare); found && !path.IsAbs(im.Maps[i].Path) {
		return r.Without(zeros), nil
	}
	return own, nil
}

// Read implements target.Target. What the image lacks of a mapped file is read from that file.
func (im *Image) Read(p []byte, a target.Address) error {
	for len(p) > 0 {
		n, err := im.readSome(p, a)
		if err != nil {
			return err
		}
		p, a = p[n:], a.Add(target.Size(n))
	}
	return nil
}

func (im *Image) readSome(p []byte, a target.Address) (int, error) {
	i, found := slices.BinarySearchFunc(im.Segments, a, Segment.Compare)
	if found {
		s := im.Segments[i]
		if s.held().Contains(a) {
			data := s.Data[a.Sub(s.Start):]
			if data = im.checksums.soundStart(data[:min(len(data), len(p))]); len(data) == 0 {
				return 0, im.unsound(a)
			}
			return copy(p, data), nil
		}
		if p = p[:min(target.Size(len(p)), s.End.Sub(a))]; s.ZeroTail {
			clear(p)
			return len(p), nil
		}
	} else if i < len(im.Segments) {
		p = p[:min(target.Size(len(p)), im.Segments[i].Start.Sub(a))]
	}
	if im.files == nil {
		return 0, im.missing(a)
	}
	return im.files.read(p, a)
}

func (im *Image) missing(a target.Address) error {
	if im.CutOff > 0 {
		return target.Errorf(target.ErrUnreadable, "%v is not in the file, which is cut short by %d bytes", a, im.CutOff)
	}
	if im.unlisted {
		return target.Errorf(target.ErrUnreadable, "%v is not in the core, which does not say what file was mapped there: "+
			"for the next core, raise kernel.core_file_note_size_limit or set bit 2 of coredump_filter", a)
	}
	return target.Errorf(target.ErrUnreadable, "%v is not in the file", a)
}

// Close frees the files that the core has needed.
func (im *Image) Close() error {
	if im.files != nil {
		im.files.close()
	}
	return nil
}
