// Package native unwinds and names the frames of C and C++ code, and puts them in order with a
// thread's Java frames. It takes unwind tables from the target's memory, so it needs no file but for names.
package native

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Libraries is the native code of a target. It is not safe for concurrent use.
type Libraries struct {
	target target.Target
	// code reads only what never changes, so it may see a process that runs.
	code    target.Memory
	machine *machine
	all     []*library
	rows    map[target.Address]*row
	places  map[target.Address]Place
}

type library struct {
	// Range runs from the ELF header to the end of the code.
	target.Range
	first target.Mapping
	index frameIndex

	symbolsRead bool
	symbols     []target.Symbol
	symbolsErr  error
}

// Load finds the libraries and their unwind tables. Call it before a stop, with a target that outlives it.
func Load(t target.Target) (*Libraries, error) {
	const cacheSize = 4 << 20
	l := &Libraries{target: t, code: target.NewCache(t, cacheSize), machine: machines[t.Arch()], rows: map[target.Address]*row{}, places: map[target.Address]Place{}}
	if l.machine == nil {
		return nil, fmt.Errorf("native frames cannot be read on %s", t.Arch())
	}
	mappings, err := t.Mappings()
	for i, m := range mappings {
		if m.Offset != 0 || m.Shared || !path.IsAbs(m.Path) && m.Path != "[vdso]" {
			continue
		}
		// gcore does not give the protection of what it leaves out, so a library's name counts too.
		isCode := func(n target.Mapping) bool { return n.Executable && n.Path == m.Path }
		if !strings.Contains(path.Base(m.Path), ".so") && !slices.ContainsFunc(mappings[i:min(i+4, len(mappings))], isCode) {
			continue
		}
		if lib := l.readHeaders(mappings[i:]); lib != nil && (len(l.all) == 0 || l.all[len(l.all)-1].End <= lib.Start) {
			l.all = append(l.all, lib)
		}
	}
	return l, err
}

// readHeaders returns nil unless the first of the mappings starts an ELF file.
func (l *Libraries) readHeaders(mappings []target.Mapping) *library {
	const maxSegments = 256
	first, r := mappings[0], l.reader()
	var header elf.Header64
	_, err := binary.Decode(r.Bytes(first.Start, target.Size(binary.Size(header))), binary.LittleEndian, &header)
	if err != nil || !strings.HasPrefix(string(header.Ident[:]), elf.ELFMAG) {
		return nil
	}
	at := vmstructs.AddressOfOffset(first, mappings[1:], target.Size(header.Phoff))
	segments := make([]elf.Prog64, min(header.Phnum, maxSegments))
	_, _ = binary.Decode(r.Bytes(at, target.Size(binary.Size(segments))), binary.LittleEndian, segments)
	load := slices.IndexFunc(segments, func(s elf.Prog64) bool { return elf.ProgType(s.Type) == elf.PT_LOAD })
	if load < 0 {
		return nil
	}
	lib, bias := &library{Range: first.Range, first: first}, first.Start-target.Address(segments[load].Vaddr-segments[load].Off)
	for _, s := range segments {
		switch start := bias.Add(target.Size(s.Vaddr)); {
		case elf.ProgType(s.Type) == elf.PT_GNU_EH_FRAME:
			lib.index = readFrameIndex(l.reader(), start)
		case elf.ProgType(s.Type) == elf.PT_LOAD && elf.ProgFlag(s.Flags)&elf.PF_X != 0:
			lib.End = max(lib.End, start.Add(target.Size(s.Memsz)))
		}
	}
	return lib
}

func (l *Libraries) reader() *vmstructs.Reader { return vmstructs.NewReader(l.code, wordSize) }

func (l *Libraries) at(pc target.Address) *library {
	if i, found := slices.BinarySearchFunc(l.all, pc, (*library).Compare); found {
		return l.all[i]
	}
	return nil
}

// Place is where a native frame's code lies.
type Place struct {
	// Library is a file's base name, and is empty for code outside any.
	Library string
	// Function is demangled, without parameters. Offset counts from it or, if it is empty, from the library's start.
	Function string
	Offset   target.Size
}

// Name is the function, or else the library in brackets.
func (p Place) Name() string {
	switch {
	case p.Function != "":
		return p.Function
	case p.Library != "":
		return "[" + strings.Trim(p.Library, "[]") + "]"
	}
	return "[unknown]"
}

// Place names a native frame. The first in each library reads its symbols, so call it outside a stop.
func (l *Libraries) Place(f Frame) Place {
	pc := f.instruction()
	place, known := l.places[pc]
	if lib := l.at(pc); !known && lib != nil {
		if !lib.symbolsRead && path.IsAbs(lib.first.Path) {
			lib.symbols, lib.symbolsErr = vmstructs.Symbols(l.target, lib.first)
			lib.symbolsRead = true
		}
		place = Place{Library: path.Base(lib.first.Path), Offset: pc.Sub(lib.Start)}
		if s, found := functionAt(lib.symbols, pc); found {
			name, _, _ := strings.Cut(s.Name, "@")
			place.Function, place.Offset = Demangle(name, demangle.NoParams), pc.Sub(s.Address)
		}
		l.places[pc] = place
	}
	place.Offset += f.PC.Sub(pc)
	return place
}

// functionAt takes, of a function's aliases, the shortest, which as a rule is the public one.
func functionAt(symbols []target.Symbol, pc target.Address) (best target.Symbol, found bool) {
	above := sort.Search(len(symbols), func(i int) bool { return symbols[i].Address > pc })
	for i := above - 1; i >= 0 && symbols[i].Address == symbols[above-1].Address; i-- {
		if s := symbols[i]; s.IsFunction && pc.Sub(s.Address) < s.Size && (!found || len(s.Name) <= len(best.Name)) {
			best, found = s, true
		}
	}
	return best, found
}

// Warnings says for which libraries Place found no symbols to read.
func (l *Libraries) Warnings() (warnings []string) {
	for _, lib := range l.all {
		if lib.symbolsErr != nil {
			warnings = append(warnings, fmt.Sprintf("frames in %s have no names: %v", path.Base(lib.first.Path), lib.symbolsErr))
		}
	}
	return warnings
}
