package vmstructs

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

const imageStart = 0x10000

// image is memory that holds one mapping.
type image []byte

func (m image) Read(p []byte, a target.Address) error {
	at := a.Sub(imageStart)
	if at > target.Size(len(m)) || len(p) > len(m[at:]) {
		return target.ErrUnreadable
	}
	copy(p, m[at:])
	return nil
}

func exportsOf(m image, word target.Size) (map[string]target.Address, error) {
	r := NewReader(m, word)
	lib, _ := ReadLibrary(r, target.Mapping{Range: target.Range{Start: imageStart, End: target.Address(imageStart + len(m))}}, nil)
	return lib.exported(r), r.Err()
}

// tinyLibrary exports "answer" at 0x42, through either kind of hash table.
func tinyLibrary(hash elf.DynTag) image {
	const programAt, dynamicAt, hashAt, symbolsAt, stringsAt, size = 64, 192, 256, 320, 384, 512
	m := make(image, size)
	put := func(at int, v any) { _, _ = binary.Encode(m[at:], binary.LittleEndian, v) }
	put(0, elf.Header64{Phoff: programAt, Phentsize: uint16(binary.Size(elf.Prog64{})), Phnum: 2})
	copy(m, elf.ELFMAG)
	put(programAt, []elf.Prog64{{Type: uint32(elf.PT_LOAD), Memsz: size}, {Type: uint32(elf.PT_DYNAMIC), Vaddr: dynamicAt}})
	put(dynamicAt, []elf.Dyn64{{Tag: int64(elf.DT_SYMTAB), Val: symbolsAt}, {Tag: int64(elf.DT_STRTAB), Val: stringsAt}, {Tag: int64(hash), Val: hashAt}})
	put(hashAt, map[elf.DynTag][]uint32{elf.DT_HASH: {1, 2}, elf.DT_GNU_HASH: {1, 1, 0, 0, 1, 1}}[hash])
	put(symbolsAt, []elf.Sym64{{}, {Name: 1, Value: 0x42}})
	copy(m[stringsAt+1:], "answer")
	return m
}

func FuzzDynamicSymbols(f *testing.F) {
	for _, hash := range []elf.DynTag{elf.DT_HASH, elf.DT_GNU_HASH} {
		if got, err := exportsOf(tinyLibrary(hash), 8); err != nil || got["answer"] != imageStart+0x42 {
			f.Fatalf("with %v: got %v, %v", hash, got, err)
		}
		f.Add([]byte(tinyLibrary(hash)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for word := range elfShapes {
			if _, err := exportsOf(data, word); err != nil && !errors.Is(err, target.ErrCorrupt) && !errors.Is(err, target.ErrUnreadable) {
				t.Error(err)
			}
		}
	})
}

func TestOneLongStringCannotBeReadWithoutEnd(t *testing.T) {
	r := NewReader(image(append(bytes.Repeat([]byte("x"), 1<<20), make([]byte, 64)...)), 8)
	for range 32 {
		r.CString(imageStart)
	}
	if !errors.Is(r.Err(), target.ErrCorrupt) {
		t.Errorf("got %v", r.Err())
	}
}
