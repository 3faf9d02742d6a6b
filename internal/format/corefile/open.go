package corefile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/target"
)

const (
	pageSize = 4096
	// zeroTailFlag is a segment flag from the range that ELF leaves to systems.
	zeroTailFlag elf.ProgFlag = 0x00100000
	// manySegments in the header means that the real number is in the first section's header.
	manySegments = 0xFFFF
)

var machines = map[elf.Machine]target.Arch{elf.EM_X86_64: target.AMD64, elf.EM_AARCH64: target.ARM64}

// Options says where to find what a core needs.
type Options struct {
	// Sysroot is searched first for the files that the process had mapped.
	Sysroot string
}

// Parse decodes the bytes of a core, which the image goes on using.
func Parse(data []byte, options Options) (*Image, error) {
	header, programs, err := parseHeaders(data)
	if err != nil {
		return nil, err
	}
	im := &Image{Machine: machines[elf.Machine(header.Machine)]}
	files := &originals{image: im, sysroot: options.Sysroot, opened: map[string]func() (*os.File, error){}}
	var notes []note
	var readOnly []target.Range
	slices.SortStableFunc(programs, func(a, b elf.Prog64) int { return cmp.Compare(a.Vaddr, b.Vaddr) })
	for _, p := range programs {
		held := part(data, p.Off, p.Filesz)
		im.CutOff += target.Size(p.Filesz) - target.Size(len(held))
		r, flags := target.Range{Start: target.Address(p.Vaddr), End: target.Address(p.Vaddr + p.Memsz)}, elf.ProgFlag(p.Flags)
		switch last := len(im.Segments) - 1; {
		case elf.ProgType(p.Type) == elf.PT_NOTE:
			notes = appendNotes(notes, held)
		case elf.ProgType(p.Type) != elf.PT_LOAD || r.Start >= r.End:
		case p.Filesz > p.Memsz || last >= 0 && r.Start < im.Segments[last].End:
			return nil, fmt.Errorf("%w: its segment %v is damaged", mapped.ErrForeign, r)
		default:
			whole := uint64(len(held)) == p.Filesz
			im.Segments = append(im.Segments, Segment{Range: r, Data: held, ZeroTail: whole && flags&zeroTailFlag != 0})
			im.Maps = append(im.Maps, target.Mapping{Range: r, Readable: p.Filesz > 0, Writable: flags&elf.PF_W != 0, Executable: flags&elf.PF_X != 0})
			if flags == elf.PF_R && p.Filesz > 0 {
				readOnly = append(readOnly, r)
			}
			if !whole {
				files.cut = append(files.cut, r)
			}
		}
	}
	if err := im.readNotes(data, notes); errors.Is(err, mapped.ErrForeign) && im.CutOff > 0 {
		return nil, target.Errorf(mapped.ErrCutShort, "it is damaged, or cut short by %d bytes, so nothing can be read", im.CutOff)
	} else if err != nil {
		return nil, err
	}
	// A snapshot stands alone, so that it gives the same answers wherever it is read.
	if im.Origin == nil {
		if len(im.Tasks) > 0 && !slices.ContainsFunc(im.Maps, func(m target.Mapping) bool { return m.Path != "" }) {
			im.nameMappings(readOnly)
		}
		im.files = files
	}
	return im, nil
}

// part returns as much of a stretch of the file as there is. Its capacity runs on to the file's end.
func part(data []byte, offset, size uint64) []byte {
	rest := data[min(offset, uint64(len(data))):]
	return rest[:min(size, uint64(len(rest)))]
}

func parseHeaders(data []byte) (header elf.Header64, programs []elf.Prog64, err error) {
	_, err = binary.Decode(data, binary.LittleEndian, &header)
	switch {
	case err != nil || !bytes.HasPrefix(data, []byte(elf.ELFMAG)) || elf.Type(header.Type) != elf.ET_CORE:
		return header, nil, mapped.ErrForeign
	case elf.Class(header.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || machines[elf.Machine(header.Machine)] == "":
		return header, nil, fmt.Errorf("this is the core of an %v process, and jsa reads only those of x86-64 and arm64", elf.Machine(header.Machine))
	}
	count := uint64(header.Phnum)
	if count == manySegments {
		var first elf.Section64
		_, _ = binary.Decode(part(data, header.Shoff, uint64(binary.Size(first))), binary.LittleEndian, &first)
		count = uint64(first.Info)
	}
	size := count * uint64(binary.Size(elf.Prog64{}))
	table := part(data, header.Phoff, size)
	if count == 0 || uint64(len(table)) < size {
		return header, nil, fmt.Errorf("%w: it is cut short within its headers", mapped.ErrForeign)
	}
	programs = make([]elf.Prog64, count)
	_, err = binary.Decode(table, binary.LittleEndian, programs)
	return header, programs, err
}
