// Package uprobe has the kernel run BPF programs at chosen instructions of one file in one
// process. It knows nothing of Java. It works on x86-64 only.
package uprobe

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/target"
)

// maxSection bounds what is read of a file that the traced process's owner controls.
const maxSection = 256 << 20

const nop = 0x90

// File is a program or library whose instructions can be probed.
type File struct {
	file    *os.File
	elf     *elf.File
	symbols func() []Symbol
}

// Symbol is a function or variable.
type Symbol struct {
	// Name is as the linker has it, so mangled for C++.
	Name string
	// Address is where the linker put it, before the file was loaded.
	Address    target.Address
	Size       target.Size
	IsFunction bool
}

// Note is one site of a statically defined probe. A probe may have several, with different operands.
type Note struct {
	Provider, Name string
	Site           Site
	Operands       []Operand
}

// newFile takes over an open file. Probes go into that very file, whatever becomes of its name.
func newFile(file *os.File) (*File, error) {
	parsed, err := elf.NewFile(file)
	if err == nil && parsed.Machine != elf.EM_X86_64 {
		err = fmt.Errorf("tracing works only on x86-64, and this is code for %s", strings.TrimPrefix(parsed.Machine.String(), "EM_"))
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	f := &File{file: file, elf: parsed}
	f.symbols = sync.OnceValue(f.readSymbols)
	return f, nil
}

// Close closes the file. Probes that are attached stay so.
func (f *File) Close() error { return f.file.Close() }

// Symbols returns those of .symtab, or the exported ones of a stripped file. The first call takes some 30 ms for a large library.
func (f *File) Symbols() []Symbol { return f.symbols() }

func (f *File) readSymbols() (symbols []Symbol) {
	for _, s := range f.elf.Sections {
		if (s.Type == elf.SHT_SYMTAB || s.Type == elf.SHT_DYNSYM || s.Type == elf.SHT_STRTAB) && s.Size > maxSection {
			return nil
		}
	}
	table, err := f.elf.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		table, _ = f.elf.DynamicSymbols()
	}
	for _, s := range table {
		if kind := elf.ST_TYPE(s.Info); s.Section != elf.SHN_UNDEF && (kind == elf.STT_FUNC || kind == elf.STT_OBJECT) {
			symbols = append(symbols, Symbol{s.Name, target.Address(s.Value), target.Size(s.Size), kind == elf.STT_FUNC})
		}
	}
	return symbols
}

// Function returns the first function whose name starts with prefix, which for C++ can leave out the
// parameters. Clones such as NAME.cold and NAME.part.0 are passed over: they do not get the function's arguments.
func (f *File) Function(prefix string) (Symbol, bool) {
	for _, s := range f.Symbols() {
		if s.IsFunction && strings.HasPrefix(s.Name, prefix) && !strings.Contains(s.Name, ".") {
			return s, true
		}
	}
	return Symbol{}, false
}

// Entry returns the site of a function's first instruction.
func (f *File) Entry(function Symbol) (Site, error) { return f.siteAt(function.Address) }

func (f *File) siteAt(a target.Address) (Site, error) {
	for _, p := range f.elf.Progs {
		if within := uint64(a) - p.Vaddr; p.Type == elf.PT_LOAD && p.Flags&elf.PF_X != 0 && within < p.Filesz && p.Off+within > 0 {
			return Site{Offset: target.Size(p.Off + within)}, nil
		}
	}
	return Site{}, fmt.Errorf("%s has no code at %v", f.file.Name(), a)
}

// Notes returns the file's SDT notes. It leaves out a site that is not the nop that it should be,
// and one that waits for a semaphore, which would have to be written into the process.
func (f *File) Notes() (notes []Note, err error) {
	section := f.elf.Section(".note.stapsdt")
	if section == nil {
		return nil, nil
	}
	const maxNotes = 4 << 20
	if section.Size > maxNotes {
		return nil, fmt.Errorf("%s: its probe notes are implausibly large", f.file.Name())
	}
	data, err := section.Data()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.file.Name(), err)
	}
	for _, raw := range parseNotes(data) {
		// A tool that moves the code moves this section too, but does not rewrite the notes.
		if base := f.elf.Section(".stapsdt.base"); base != nil {
			raw.Site += base.Addr - raw.Base
		}
		site, err := f.siteAt(target.Address(raw.Site))
		if err != nil || raw.Semaphore != 0 {
			continue
		}
		var code [1]byte
		if _, err := f.file.ReadAt(code[:], int64(site.Offset)); err != nil || code[0] != nop {
			continue
		}
		note := Note{Provider: raw.provider, Name: raw.name, Site: site}
		for text := range strings.FieldsSeq(raw.operands) {
			note.Operands = append(note.Operands, parseOperand(text))
		}
		notes = append(notes, note)
	}
	return notes, nil
}

type noteAddresses struct{ Site, Base, Semaphore uint64 }

type rawNote struct {
	noteAddresses
	provider, name, operands string
}

// parseNotes stops at the first note that does not fit.
func parseNotes(data []byte) (notes []rawNote) {
	const sdtType, alignment = 3, 4
	for {
		var header struct{ NameSize, BodySize, Type uint32 }
		n, err := binary.Decode(data, binary.LittleEndian, &header)
		start := target.Size(n) + target.Size(header.NameSize).AlignUp(alignment)
		end := start + target.Size(header.BodySize).AlignUp(alignment)
		if err != nil || end > target.Size(len(data)) {
			return notes
		}
		var note rawNote
		body := data[start:end]
		if n, err = binary.Decode(body, binary.LittleEndian, &note.noteAddresses); err == nil && header.Type == sdtType {
			if texts := bytes.SplitN(body[n:], []byte{0}, 4); len(texts) == 4 {
				note.provider, note.name, note.operands = string(texts[0]), string(texts[1]), string(texts[2])
				notes = append(notes, note)
			}
		}
		data = data[end:]
	}
}
