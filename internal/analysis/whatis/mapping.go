package whatis

import (
	"path"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// inMapping says what the kernel and the libraries' symbols know of an address in mappings[i].
func inMapping(v *attach.View, mappings []target.Mapping, i int, a target.Address) Place {
	m := mappings[i]
	p := Place{Address: a, Kind: Mapped, Start: m.Start, Mapping: Mapping{m.Start, m.End, permissions(m), m.Path}}
	// A library's zeroed variables go on in anonymous memory.
	file := m.Path
	if file == "" && i > 0 && mappings[i-1].End == m.Start && mappings[i-1].Writable {
		file = mappings[i-1].Path
	}
	if !path.IsAbs(file) || !slices.ContainsFunc(mappings, func(m target.Mapping) bool { return m.Path == file && m.Executable && !m.Shared }) {
		return p
	}
	for i > 0 && (mappings[i].Path != file || mappings[i].Offset != 0) {
		i--
	}
	first := mappings[i]
	if first.Path != file {
		return p
	}
	symbols, err := vmstructs.Symbols(v.VM.Target, first)
	if m.Path != "" {
		p.Kind, p.Start = Library, first.Start
		if err != nil {
			v.Warn("the library's symbols cannot be read: " + err.Error())
		}
	}
	if at := slices.IndexFunc(symbols, func(s target.Symbol) bool { return a.Sub(s.Address) < max(s.Size, 1) }); at >= 0 {
		p.Kind, p.Start, p.Mapping.Path = Library, symbols[at].Address, file
		p.Symbol = native.Demangle(symbols[at].Name)
	}
	return p
}

func permissions(m target.Mapping) string {
	letters := []byte("---")
	for i, allowed := range []bool{m.Readable, m.Writable, m.Executable} {
		if allowed {
			letters[i] = "rwx"[i]
		}
	}
	return string(letters)
}
