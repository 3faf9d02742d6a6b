package native

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/go-delve/delve/pkg/dwarf/frame"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// frameIndex is .eh_frame_hdr: pairs of a function's start and its entry in .eh_frame, sorted,
// both as distances from the index. Through it only the few entries that stacks need are ever decoded.
type frameIndex struct {
	base  target.Address
	count int
}

const (
	// indexHeader is the version and the three encodings that every linker writes.
	indexHeader                 = "\x01\x1b\x03\x3b"
	indexCount, indexTable      = 8, 12
	indexPair, indexWord        = 8, 4
	maxFunctions, maxEntryBytes = 1 << 24, 1 << 16
)

func readFrameIndex(r *vmstructs.Reader, at target.Address) frameIndex {
	if string(r.Bytes(at, target.Size(len(indexHeader)))) != indexHeader {
		return frameIndex{}
	}
	return frameIndex{at, r.Limit("unwind entries", r.IntAt(at+indexCount, indexWord), maxFunctions)}
}

// entryFor returns the last function that starts at or before pc and the address of its entry, or zeros.
func (x frameIndex) entryFor(r *vmstructs.Reader, pc target.Address) (function, entry target.Address) {
	word := func(pair int, offset target.Address) target.Address {
		return x.base + target.Address(r.IntAt(x.base+indexTable+target.Address(pair*indexPair)+offset, indexWord))
	}
	above := sort.Search(x.count, func(i int) bool { return word(i, 0) > pc })
	if above == 0 {
		return 0, 0
	}
	return word(above-1, 0), word(above-1, indexWord)
}

// row says how to get from one instruction to the caller's registers.
type row = frame.FrameContext

// rowAt returns nil where the tables say nothing, or nothing that can be understood.
func (l *Libraries) rowAt(pc target.Address) *row {
	found, known := l.rows[pc]
	if lib := l.at(pc); !known && lib != nil {
		if found = l.decodeRow(lib, pc); found == nil {
			found = l.machine.pltRow(l.reader(), pc)
		}
		l.rows[pc] = found
	}
	return found
}

func (l *Libraries) decodeRow(lib *library, pc target.Address) *row {
	// Delve's parser panics on damaged tables.
	defer func() { _ = recover() }()
	r := l.reader()
	_, at := lib.index.entryFor(r, pc)
	if at == 0 {
		return nil
	}
	// An entry is its length, the distance back to the part that it shares with others, and the rest.
	const lengthSize = 4
	record := func(a target.Address) []byte {
		return r.Bytes(a, lengthSize+target.Size(r.Limit("bytes of unwind rules", r.IntAt(a, lengthSize), maxEntryBytes)))
	}
	own, common := record(at), record(at+lengthSize-target.Address(r.UintAt(at+lengthSize, lengthSize)))
	if r.Err() != nil {
		return nil
	}
	// The two are parsed as a section of their own, placed so that the entry keeps its address.
	binary.LittleEndian.PutUint32(own[lengthSize:], uint32(len(common)+lengthSize))
	entries, err := frame.Parse(slices.Concat(common, own), binary.LittleEndian, 0, wordSize, uint64(at)-uint64(len(common)))
	if err != nil || len(entries) != 1 || !entries[0].Cover(uint64(pc)) {
		return nil
	}
	entries[0].Instructions = withoutSigning(entries[0].Instructions)
	found, _ := entries[0].EstablishFrame(uint64(pc))
	return found
}

// operands gives those of each opcode that has any: n is a LEB128 number, b a block, and a digit so many bytes.
var operands = map[byte]string{
	frame.DW_CFA_set_loc: "8", frame.DW_CFA_advance_loc1: "1", frame.DW_CFA_advance_loc2: "2", frame.DW_CFA_advance_loc4: "4",
	frame.DW_CFA_offset: "n", frame.DW_CFA_offset_extended: "nn", frame.DW_CFA_offset_extended_sf: "nn", frame.DW_CFA_restore_extended: "n",
	frame.DW_CFA_undefined: "n", frame.DW_CFA_same_value: "n", frame.DW_CFA_register: "nn", frame.DW_CFA_GNU_args_size: "n",
	frame.DW_CFA_def_cfa: "nn", frame.DW_CFA_def_cfa_sf: "nn", frame.DW_CFA_def_cfa_register: "n",
	frame.DW_CFA_def_cfa_offset: "n", frame.DW_CFA_def_cfa_offset_sf: "n", frame.DW_CFA_def_cfa_expression: "b",
	frame.DW_CFA_val_offset: "nn", frame.DW_CFA_val_offset_sf: "nn", frame.DW_CFA_expression: "nb", frame.DW_CFA_val_expression: "nb",
}

// withoutSigning blanks arm64's opcode for a signed return address, which Delve rejects.
// Every return address is masked instead.
func withoutSigning(program []byte) []byte {
	const negateReturnState, packedOpcode = 0x2d, 0xc0
	for rest := bytes.NewBuffer(program); rest.Len() > 0; {
		opcode := rest.Next(1)
		if opcode[0] == negateReturnState {
			opcode[0] = frame.DW_CFA_nop
		}
		key := opcode[0]
		if key&packedOpcode != 0 {
			key &= packedOpcode
		}
		for _, operand := range operands[key] {
			if operand != 'n' && operand != 'b' {
				rest.Next(int(operand - '0'))
			} else if n, _ := binary.ReadUvarint(rest); operand == 'b' {
				rest.Next(int(min(n, maxEntryBytes)))
			}
		}
	}
	return program
}
