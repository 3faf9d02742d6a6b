package vmstructs

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// openSameBuild opens the file behind the first mapping of a library, and checks that it still
// starts as the mapping does. That covers the program headers and, as a rule, the build id.
func openSameBuild(t target.Target, first target.Mapping) (*os.File, error) {
	file, err := t.OpenMapped(first)
	if err != nil {
		return nil, err
	}
	const compared = 4096
	mapped, stored := make([]byte, compared), make([]byte, compared)
	if err = t.Read(mapped, first.Start); err == nil {
		if _, err = file.ReadAt(stored, 0); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if err == nil && !bytes.Equal(mapped, stored) {
		err = fmt.Errorf("%s has been replaced by another build", first.Path)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// libraryFile is the file of a library that the target has loaded.
type libraryFile struct {
	*elf.File
	file *os.File
	// bias is the address of the file's address 0.
	bias target.Address
}

func openLibrary(t target.Target, first target.Mapping) (*libraryFile, error) {
	file, err := openSameBuild(t, first)
	if err != nil {
		return nil, err
	}
	library := &libraryFile{file: file, bias: first.Start}
	if library.File, err = elf.NewFile(file); err == nil {
		err = library.checkSizes()
	}
	if err != nil {
		library.close()
		return nil, fmt.Errorf("%s: %w", first.Path, err)
	}
	if i := slices.IndexFunc(library.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_LOAD }); i >= 0 {
		library.bias -= target.Address(library.Progs[i].Vaddr - library.Progs[i].Off)
	}
	return library, nil
}

func (l *libraryFile) checkSizes() error {
	// The file is the target's, and a compressed section could unpack to any size.
	const maxSection = 256 << 20
	for _, section := range l.Sections {
		if (section.Type == elf.SHT_SYMTAB || section.Type == elf.SHT_DYNSYM || section.Type == elf.SHT_STRTAB) && section.Size > maxSection {
			return fmt.Errorf("its %s is implausibly large", section.Name)
		}
	}
	return nil
}

func (l *libraryFile) close() { _ = l.file.Close() }

func carriedSymbols(t target.Target, first target.Mapping) []target.Symbol {
	if source, ok := t.(target.SymbolSource); ok {
		return source.Symbols(first)
	}
	return nil
}

// Symbols returns the functions and variables of the library whose first mapping is given, in
// ascending order. Most are in .symtab, which is not mapped, so this needs the file unless the
// target carries them. It takes some 30 ms for libjvm: call it outside a stop.
func Symbols(t target.Target, first target.Mapping) ([]target.Symbol, error) {
	if symbols := carriedSymbols(t, first); symbols != nil {
		return symbols, nil
	}
	library, err := openLibrary(t, first)
	if err != nil {
		return nil, err
	}
	defer library.close()
	table, err := library.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		table, err = library.DynamicSymbols()
	}
	var symbols []target.Symbol
	for _, s := range table {
		if kind := elf.ST_TYPE(s.Info); s.Section != elf.SHN_UNDEF && (kind == elf.STT_FUNC || kind == elf.STT_OBJECT) {
			symbols = append(symbols, target.Symbol{Name: s.Name, Address: library.bias.Add(target.Size(s.Value)), Size: target.Size(s.Size), IsFunction: kind == elf.STT_FUNC})
		}
	}
	slices.SortFunc(symbols, func(a, b target.Symbol) int {
		if a.Address != b.Address {
			return cmp.Compare(a.Address, b.Address)
		}
		return strings.Compare(a.Name, b.Name)
	})
	return symbols, err
}
