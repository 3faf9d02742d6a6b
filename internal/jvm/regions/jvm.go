package regions

import (
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// IsHeapFile reports whether a mapping is a view of ZGC's heap. Before it had generations, it mapped each page up to three times.
func IsHeapFile(m target.Mapping) bool { return m.Deleted && strings.Contains(m.Path, "java_heap") }

func (m *Map) claimHeap() error {
	ranges := m.Where(IsHeapFile)
	if ranges == nil {
		ranges = []target.Range{m.vm.Reserved}
	}
	m.claim(Area{Kind: Heap, Ranges: ranges})
	return nil
}

func (m *Map) claimCode() error {
	code, err := m.vm.CodeCache()
	if err == nil {
		m.claim(Area{Kind: Code, Ranges: wholePages(code.Ranges())})
	}
	return err
}

func (m *Map) claimArchive() error {
	ranges := m.Where(func(m target.Mapping) bool { return path.Ext(m.Path) == ".jsa" || path.Ext(m.Path) == ".aot" })
	archive, err := m.vm.Archive()
	m.claim(Area{Kind: CDS, Ranges: append(ranges, archive)})
	return err
}

func (m *Map) claimMetaspace() error {
	space, err := m.vm.Metaspace()
	if err == nil {
		m.Metaspace = space
		m.claim(Area{Kind: Metaspace, Ranges: slices.Clone(space.Reserved)})
	}
	return err
}

func wholePages(ranges []target.Range) []target.Range {
	for i, r := range ranges {
		ranges[i] = target.Range{Start: r.Start &^ (pageSize - 1), End: pageEnd(r.End)}
	}
	return ranges
}
