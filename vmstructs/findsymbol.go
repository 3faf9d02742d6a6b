package vmstructs

import (
	"bufio"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// FindSymbol returns the address of one symbol of a 64-bit library's .symtab, in a small part of the time
// that Symbols takes. It returns 0 if there is none, or if the file cannot be read.
func FindSymbol(t target.Target, first target.Mapping, name string) target.Address {
	if symbols := carriedSymbols(t, first); symbols != nil {
		if i := slices.IndexFunc(symbols, func(s target.Symbol) bool { return s.Name == name }); i >= 0 {
			return symbols[i].Address
		}
		return 0
	}
	library, err := openLibrary(t, first)
	if err != nil {
		return 0
	}
	defer library.close()
	table := library.SectionByType(elf.SHT_SYMTAB)
	if table == nil || library.Class != elf.ELFCLASS64 || int(table.Link) >= len(library.Sections) {
		return 0
	}
	// The linker may store a name as the end of a longer one, so any of its places can be the symbol's.
	places := placesOf([]byte(name+"\x00"), library.Sections[table.Link].Open())
	const sectionAt, valueAt = 6, 8
	var entry [elf.Sym64Size]byte
	for entries := bufio.NewReaderSize(table.Open(), scanBuffer); len(places) > 0; {
		if _, err := io.ReadFull(entries, entry[:]); err != nil {
			break
		}
		_, named := slices.BinarySearch(places, int(binary.LittleEndian.Uint32(entry[:])))
		if named && elf.SectionIndex(binary.LittleEndian.Uint16(entry[sectionAt:])) != elf.SHN_UNDEF {
			return library.bias.Add(target.Size(binary.LittleEndian.Uint64(entry[valueAt:])))
		}
	}
	return 0
}

// scanBuffer is used again and again, since fresh memory for a whole table would cost more than the search.
const scanBuffer = 64 << 10

// placesOf lists where a text occurs, in ascending order.
func placesOf(text []byte, in io.Reader) (places []int) {
	buffer := bufio.NewReaderSize(in, scanBuffer)
	for at := 0; ; {
		window, _ := buffer.Peek(scanBuffer)
		if len(window) < len(text) {
			return places
		}
		step := len(window) - len(text) + 1
		if i := bytes.Index(window, text); i >= 0 {
			places, step = append(places, at+i), i+1
		}
		// What has been peeked at can be discarded.
		_, _ = buffer.Discard(step)
		at += step
	}
}
