package snapshot

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/jsa-tools/jsa/internal/format/corefile"
	"github.com/jsa-tools/jsa/target"
)

// Assemble makes an image from the copy of p.Copy and from the files. It uses the copy's bytes in place.
func (p *Plan) Assemble(copied target.Viewer) (*corefile.Image, error) {
	var segments []corefile.Segment
	for _, r := range p.Copy {
		// The heap stays in one piece, so that it can be traced where it lies in the file.
		if in := r.Intersect(p.heap); in.Size() > 0 {
			segments = append(segments, corefile.Segment{Range: in, Data: copied.View(in), Late: true})
		}
		for _, out := range r.Without([]target.Range{p.heap}) {
			segments = appendWithoutZeros(segments, out.Start, copied.View(out))
		}
	}
	for _, r := range p.zeros {
		segments = append(segments, corefile.Segment{Range: r, ZeroTail: true})
	}
	for _, m := range p.fromFiles {
		// The last page of a mapping may run past the end of the file, and is zeros from there.
		data := make([]byte, m.Size())
		if _, err := p.files.kept[m.Path].ReadAt(data, int64(m.Offset)); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("cannot read %s: %w", m.Path, err)
		}
		segments = append(segments, corefile.Segment{Range: m.Range, Data: data})
	}
	slices.SortFunc(segments, func(a, b corefile.Segment) int { return cmp.Compare(a.Start, b.Start) })

	image := &corefile.Image{Maps: p.mappings, SymbolTables: func() map[target.Address][]target.Symbol { return p.files.symbols }}
	for _, s := range segments {
		// Zeros are the tail of the segment before them.
		if last := len(image.Segments) - 1; len(s.Data) == 0 && s.ZeroTail && last >= 0 && endsWhole(image.Segments[last], s.Start) {
			image.Segments[last].End, image.Segments[last].ZeroTail = s.End, true
		} else {
			image.Segments = append(image.Segments, s)
		}
	}
	return image, nil
}

// Lost returns how much of the JVM's native memory the copy lacks.
func (p *Plan) Lost(copied target.Viewer) (lost target.Size) {
	for _, r := range p.Copy {
		i, found := slices.BinarySearchFunc(p.mappings, r.Start, target.Mapping.Compare)
		if found && !path.IsAbs(p.mappings[i].Path) && !p.heap.Contains(r.Start) {
			lost += r.Size() - target.Size(len(copied.View(r)))
		}
	}
	return lost
}

func endsWhole(s corefile.Segment, at target.Address) bool {
	return s.End == at && (s.ZeroTail || target.Size(len(s.Data)) == s.Size())
}

var zeroPage [pageSize]byte

// appendWithoutZeros makes a segment of each run of pages with data, and of each run of zeros.
func appendWithoutZeros(segments []corefile.Segment, start target.Address, data []byte) []corefile.Segment {
	isZero := func(at int) bool { return bytes.HasPrefix(data[at:], zeroPage[:]) }
	for from := 0; from < len(data); {
		zero, to := isZero(from), from+pageSize
		for to < len(data) && isZero(to) == zero {
			to += pageSize
		}
		to = min(to, len(data))
		s := corefile.Segment{Range: target.Range{Start: start.Add(target.Size(from)), End: start.Add(target.Size(to))}, ZeroTail: zero}
		if !zero {
			s.Data = data[from:to]
		}
		segments, from = append(segments, s), to
	}
	return segments
}
