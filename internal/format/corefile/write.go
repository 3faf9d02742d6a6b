package corefile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// registerCounts is the length of each machine's register set in NT_PRSTATUS.
var registerCounts = map[target.Arch]int{target.AMD64: 27, target.ARM64: 34}

// WriteTo writes the image, which must have an Origin and SymbolTables, as an ELF core.
// It writes straight through, so w may be a pipe.
func (im *Image) WriteTo(w io.Writer) (written int64, err error) {
	notes, err := im.notes()
	if err != nil {
		return 0, err
	}
	header := elf.Header64{Type: uint16(elf.ET_CORE), Version: uint32(elf.EV_CURRENT), Phentsize: uint16(binary.Size(elf.Prog64{}))}
	copy(header.Ident[:], elf.ELFMAG+string([]byte{byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}))
	copy(header.Ident[elf.EI_PAD:], checkedMark)
	for machine, arch := range machines {
		if arch == im.Machine {
			header.Machine = uint16(machine)
		}
	}
	programs := make([]elf.Prog64, 1+len(im.Segments))
	header.Ehsize, header.Phnum = uint16(binary.Size(header)), uint16(min(len(programs), manySegments))
	header.Phoff = uint64(header.Ehsize)
	var sections []elf.Section64
	if header.Phnum == manySegments {
		sections = []elf.Section64{{Size: 1, Info: uint32(len(programs))}}
		header.Shoff, header.Shentsize, header.Shnum = header.Phoff, uint16(binary.Size(sections)), 1
		header.Phoff += uint64(header.Shentsize)
	}
	covered := checksumsHead{Version: FormatVersion, BlockSize: blockSize}
	for _, s := range im.Segments {
		covered.Size += uint64(len(s.Data))
	}
	notes = append(notes, noteStart(ownNotes, noteChecksums, uint32(covered.noteSize()))...)
	offset := header.Phoff + uint64(binary.Size(programs))
	programs[0] = elf.Prog64{Type: uint32(elf.PT_NOTE), Off: offset, Filesz: uint64(len(notes)) + covered.noteSize(), Align: 4}
	offset += programs[0].Filesz
	padding := make([]byte, target.Size(offset).AlignUp(pageSize)-target.Size(offset))
	offset += uint64(len(padding))
	covered.Start = offset

	var contents [][]byte
	for _, late := range []bool{false, true} {
		for i, s := range im.Segments {
			if s.Late == late {
				programs[1+i] = elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(im.flags(s)), Off: offset, Vaddr: uint64(s.Start), Filesz: uint64(len(s.Data)), Memsz: uint64(s.Size()), Align: 1}
				contents, offset = append(contents, s.Data), offset+uint64(len(s.Data))
			}
		}
	}
	head := slices.Concat(encode(header), encode(sections), encode(programs), notes, encode(covered), encode(sumBlocks(covered, contents)))
	for _, data := range append([][]byte{head, encode(crc32.Checksum(head, castagnoli)), padding}, contents...) {
		// Pieces let the writer show progress.
		for piece := range slices.Chunk(data, 4<<20) {
			n, err := w.Write(piece)
			if written += int64(n); err != nil {
				return written, err
			}
		}
	}
	return written, nil
}

// encode takes only values of a fixed size, and so cannot fail.
func encode[T any](value T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, value)
	return data
}

func (im *Image) flags(s Segment) elf.ProgFlag {
	flags := elf.PF_R
	if i, found := slices.BinarySearchFunc(im.Maps, s.Start, target.Mapping.Compare); found && im.Maps[i].Writable {
		flags |= elf.PF_W
	} else if found && im.Maps[i].Executable {
		flags |= elf.PF_X
	}
	if s.ZeroTail {
		flags |= zeroTailFlag
	}
	return flags
}

func pad(field []byte) []byte {
	return slices.Concat(field, make([]byte, padded(uint32(len(field)))-uint64(len(field))))
}

// noteStart returns all of a note but its body.
func noteStart(name string, kind elf.NType, size uint32) []byte {
	return append(encode(noteHeader{uint32(len(name) + 1), size, uint32(kind)}), pad([]byte(name+"\x00"))...)
}

// notes returns all but the last, which holds the checksums.
func (im *Image) notes() ([]byte, error) {
	var block bytes.Buffer
	add := func(name string, kind elf.NType, body []byte) {
		block.Write(noteStart(name, kind, uint32(len(body))))
		block.Write(pad(body))
	}
	info := processInfo{PID: int32(im.PID)}
	program, _, _ := strings.Cut(im.Command, " ")
	copy(info.Name[:len(info.Name)-1], path.Base(program))
	copy(info.Command[:len(info.Command)-1], im.Command)
	add("CORE", elf.NT_PRPSINFO, encode(info))
	vectors := vectorsNote{}
	for _, thread := range im.Tasks {
		words := make([]uint64, registerCounts[im.Machine]+1)
		if thread.Registers != nil {
			copy(words[:len(words)-1], thread.Registers.Words)
			if len(thread.Registers.Vectors) > 0 {
				vectors[thread.ID] = thread.Registers.Vectors
			}
		}
		add("CORE", elf.NT_PRSTATUS, append(encode(threadStatus{ID: int32(thread.ID)}), encode(words)...))
		if s := im.Signal; s != nil && s.Thread == thread.ID {
			const signalInfoSize = 128
			body := encode(signalInfo{Number: int32(s.Number), Code: int32(s.Code), Address: s.Address})
			add("CORE", noteSigInfo, append(body, make([]byte, signalInfoSize-len(body))...))
		}
	}
	if len(im.Auxv) > 0 {
		add("CORE", noteAuxv, im.Auxv)
	}
	add("CORE", noteFile, im.fileNote())
	origin, err := im.encodeOrigin()
	if err != nil {
		return nil, err
	}
	add(ownNotes, noteOrigin, origin)
	spilled, err := encodeNote(vectors)
	if err != nil {
		return nil, err
	}
	add(ownNotes, noteVectors, spilled)
	if im.Residency != nil {
		residency, err := encodeResidency(im.Residency)
		if err != nil {
			return nil, err
		}
		add(ownNotes, noteResidency, residency)
	}
	symbols, err := im.encodeSymbols()
	add(ownNotes, noteSymbols, symbols)
	return block.Bytes(), err
}

func (im *Image) fileNote() []byte {
	var entries []fileEntry
	var paths []byte
	for _, m := range im.Maps {
		if path.IsAbs(m.Path) {
			if paths = append(paths, m.Path...); m.Deleted {
				paths = append(paths, deletedSuffix...)
			}
			entries, paths = append(entries, fileEntry{m.Range, m.Offset / pageSize}), append(paths, 0)
		}
	}
	return slices.Concat(encode([]uint64{uint64(len(entries)), pageSize}), encode(entries), paths)
}
