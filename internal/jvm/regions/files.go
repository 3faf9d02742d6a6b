package regions

import (
	"maps"
	"path"
	"slices"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// isAnonymous allows for the name that the kernel gives to anonymous huge pages.
func isAnonymous(m target.Mapping) bool {
	return !m.Shared && !path.IsAbs(m.Path) || m.Path == "/anon_hugepage"
}

func (m *Map) claimFiles() error {
	files, isCode := map[string][]target.Range{}, map[string]bool{}
	for _, mapping := range m.Mappings {
		if !isAnonymous(mapping) || mapping.Path == "[vdso]" {
			files[mapping.Path] = append(files[mapping.Path], mapping.Range)
			isCode[mapping.Path] = isCode[mapping.Path] || mapping.Executable && !mapping.Shared
		}
	}
	for i, mapping := range m.Mappings {
		if isCode[mapping.Path] && mapping.Offset == 0 {
			files[mapping.Path] = append(files[mapping.Path], m.zeroedData(i)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		kind := MappedFiles
		if isCode[name] {
			kind = Libraries
		}
		m.claim(Area{Kind: kind, Name: name, Ranges: files[name]})
	}
	return nil
}

// zeroedData finds the anonymous memory in which a library's variables go on. It finds none if the ELF header is not at hand.
func (m *Map) zeroedData(first int) []target.Range {
	library, _ := vmstructs.ReadLibrary(m.vm.Reader(), m.Mappings[first], m.Mappings[first+1:])
	end := pageEnd(library.Data.End)
	last, found := slices.BinarySearchFunc(m.Mappings, end-1, target.Mapping.Compare)
	if !found || last <= first || !isAnonymous(m.Mappings[last]) || m.Mappings[last-1].Path != m.Mappings[first].Path {
		return nil
	}
	return []target.Range{{Start: m.Mappings[last].Start, End: end}}
}
