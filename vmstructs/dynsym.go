package vmstructs

import (
	"debug/elf"

	"github.com/jsa-tools/jsa/target"
)

// elfShape gives the offsets that differ between the two ELF classes.
type elfShape struct {
	programHeaders, headerSize, headerCount   target.Size // in the file header
	segmentFlags, segmentAddress, segmentSize target.Size // in a program header
	symbolSize, symbolValue                   target.Size
}

var elfShapes = map[target.Size]elfShape{
	4: {programHeaders: 28, headerSize: 42, headerCount: 44, segmentFlags: 24, segmentAddress: 8, segmentSize: 20, symbolSize: 16, symbolValue: 4},
	8: {programHeaders: 32, headerSize: 54, headerCount: 56, segmentFlags: 4, segmentAddress: 16, segmentSize: 40, symbolSize: 24, symbolValue: 8},
}

const (
	maxSegments       = 256
	maxDynamicEntries = 4096
	maxHashChain      = 1 << 16
)

// dynamicSection locates the tables that the dynamic loader uses to find a symbol.
type dynamicSection struct {
	symbols, strings, gnuHash, sysvHash target.Address
}

// ReadLibrary reads the ELF headers in memory. Beside an error, it returns what it has found until then.
func ReadLibrary(r *Reader, first target.Mapping, later []target.Mapping) (*Library, error) {
	shape := elfShapes[r.word]
	if magic := r.Bytes(first.Start, 4); r.Err() == nil && string(magic) != elf.ELFMAG {
		r.Corruptf("%s has no ELF header in memory: was it overwritten in place?", first.Path)
	}
	lib := &Library{First: first, Extent: target.Range{Start: first.Start}}
	headers := AddressOfOffset(first, later, target.Size(r.PointerAt(first.Start.Add(shape.programHeaders))))
	stride := target.Size(r.UintAt(first.Start.Add(shape.headerSize), 2))
	var dynamic target.Address
	for i := range r.Limit("ELF segments", int64(r.UintAt(first.Start.Add(shape.headerCount), 2)), maxSegments) {
		header := headers.Add(target.Size(i) * stride)
		address := r.PointerAt(header.Add(shape.segmentAddress))
		switch elf.ProgType(r.UintAt(header, 4)) {
		case elf.PT_LOAD:
			if lib.Extent.End == 0 {
				lib.Bias = first.Start.Sub(address)
			}
			lib.Extent.End = address.Add(lib.Bias + target.Size(r.PointerAt(header.Add(shape.segmentSize))))
			segment := target.Range{Start: address.Add(lib.Bias), End: lib.Extent.End}
			if elf.ProgFlag(r.UintAt(header.Add(shape.segmentFlags), 4))&elf.PF_W != 0 && segment.Size() > lib.Data.Size() {
				lib.Data = segment
			}
		case elf.PT_DYNAMIC:
			dynamic = address
		}
	}
	lib.readDynamic(r, dynamic.Add(lib.Bias))
	return lib, r.Err()
}

// AddressOfOffset finds a place in the file. Tools such as patchelf move the program headers to its end.
func AddressOfOffset(first target.Mapping, later []target.Mapping, offset target.Size) target.Address {
	if offset >= first.Size() {
		for _, m := range later {
			if m.Path == first.Path && m.Readable && m.Offset <= offset && offset < m.Offset+m.Size() {
				return m.Start.Add(offset - m.Offset)
			}
		}
	}
	return first.Start.Add(offset)
}

func (l *Library) readDynamic(r *Reader, at target.Address) {
	for i := range maxDynamicEntries {
		tag, value := elf.DynTag(r.Element(at, 2*i)), r.Element(at, 2*i+1)
		// glibc relocates these pointers in place; musl does not.
		if value < l.Extent.Start {
			value = value.Add(l.Bias)
		}
		switch tag {
		case elf.DT_NULL:
			return
		case elf.DT_SYMTAB:
			l.dynamic.symbols = value
		case elf.DT_STRTAB:
			l.dynamic.strings = value
		case elf.DT_GNU_HASH:
			l.dynamic.gnuHash = value
		case elf.DT_HASH:
			l.dynamic.sysvHash = value
		}
	}
}

// exported returns the addresses of the symbols in .dynsym. There are a few hundred.
func (l *Library) exported(r *Reader) map[string]target.Address {
	shape := elfShapes[r.word]
	found := map[string]target.Address{}
	for i := range r.Limit("dynamic symbols", l.dynamic.count(r), 1<<20) {
		symbol := l.dynamic.symbols.Add(target.Size(i) * shape.symbolSize)
		if value := r.PointerAt(symbol.Add(shape.symbolValue)); value != 0 {
			found[r.CString(l.dynamic.strings.Add(target.Size(r.UintAt(symbol, 4))))] = value.Add(l.Bias)
		}
	}
	return found
}

// count returns the length of .dynsym, which in memory only the hash tables tell.
func (d dynamicSection) count(r *Reader) int64 {
	u32 := func(table target.Address, i uint64) uint64 { return r.UintAt(table.Add(target.Size(4*i)), 4) }
	if d.gnuHash == 0 {
		return int64(u32(d.sysvHash, 1))
	}
	// The GNU table: bucket count, first hashed symbol, bloom words, bloom shift; then the bloom
	// filter, the buckets and the chains. The last chain ends at the last symbol.
	bucketCount, firstHashed := u32(d.gnuHash, 0), u32(d.gnuHash, 1)
	buckets := d.gnuHash.Add(16 + r.word*target.Size(u32(d.gnuHash, 2)))
	last := firstHashed
	for i := range r.Limit("hash buckets", int64(bucketCount), 1<<20) {
		last = max(last, u32(buckets, uint64(i)))
	}
	for range maxHashChain {
		if r.Err() != nil || u32(buckets, bucketCount+last-firstHashed)&1 != 0 {
			break
		}
		last++
	}
	return int64(last + 1)
}
