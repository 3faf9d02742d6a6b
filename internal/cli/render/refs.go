package render

import (
	"fmt"

	"github.com/jsa-tools/jsa/internal/analysis/layout"
)

// CompressedRefs writes a JVM's pointer encodings, in the manner of JOL's VM header.
func CompressedRefs(p *Page, s layout.Encoding) {
	p.Linef("# VM: HotSpot %s, %s, %d bits (address size %d bytes)", s.Release, s.Collector, 8*s.AddressSize, s.AddressSize)
	p.Linef("# Compressed references (oops): %s", describePointers(s.Oops))
	p.Linef("# Compressed class pointers: %s", describePointers(s.Klasses))
	p.Linef("# Object alignment: %d bytes", s.Alignment)
	if s.CompactHeaders {
		p.Linef("# Object header: %d bytes, compact: the class is in the mark word", s.HeaderSize)
	} else {
		p.Linef("# Object header: %d bytes, not compact", s.HeaderSize)
	}

	columns := []Align{Left}
	names, sizes, bases := []string{"#"}, []string{"# Field and element sizes:"}, []string{"# Array base offsets:"}
	for _, t := range s.Types {
		columns = append(columns, Right)
		names, sizes, bases = append(names, t.Name), append(sizes, fmt.Sprint(t.Size)), append(bases, fmt.Sprint(t.ArrayBase))
	}
	p.Table(columns, [][]string{names, sizes, bases})

	if reach := s.Oops.Addressable; s.Oops.Enabled {
		p.Linef("# Heap: -Xmx is %s, %.1f%% of the %s that this encoding can address", Bytes(s.MaxHeap), 100*float64(s.MaxHeap)/float64(reach), Bytes(reach))
	} else {
		p.Linef("# Heap: -Xmx is %s", Bytes(s.MaxHeap))
	}
	p.Linef("# At this alignment, references can be compressed in a heap of just under %s", Bytes(s.CompressionLimit))
}

func describePointers(e layout.Pointers) string {
	if !e.Enabled {
		return fmt.Sprintf("off, %d bytes; %s", e.Size, e.WhyOff)
	}
	width := fmt.Sprintf("%d bytes", e.Size)
	if e.Bits != uint(8*e.Size) {
		width = fmt.Sprintf("%d bits", e.Bits)
	}
	text := fmt.Sprintf("%s, base %v, shift %d", width, e.Base, e.Shift)
	if e.Mode != "" {
		text += ", " + string(e.Mode)
	}
	return text
}

// Conversion writes a pointer in both forms.
func Conversion(p *Page, c layout.Conversion) {
	p.Linef("narrow:  %v (%d)", c.Narrow, c.Narrow)
	p.Linef("address: %v", c.Address)
}
