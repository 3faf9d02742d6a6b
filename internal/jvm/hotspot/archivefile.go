package hotspot

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/jsa-tools/jsa/target"
)

// The JVM keeps the header of each class archive that it maps on the C heap. The header has
// the CRC-32 of each region of the file, whether or not the JVM was told to verify it.
const (
	staticArchiveMagic, dynamicArchiveMagic = 0xf00baba2, 0xf00baba8
	// regionTableEnd bounds the start of the header, in which the regions are listed.
	regionTableEnd = 768
	// fileMapInfoWords bounds the place of the pointer to the header in a FileMapInfo.
	fileMapInfoWords = 8
	archivePage      = 4096
)

// regionLayouts gives the place of a region's file offset and used size, which follow its CRC: on
// JDK 8, on JDK 11, and from JDK 17 on. All are tried at each word, since a match of the CRC proves the guess.
var regionLayouts = []struct{ offset, used int }{{8, 32}, {8, 24}, {24, 40}}

// archiveRegion is what a header may say of a stretch of its file.
type archiveRegion struct {
	offset, used target.Size
	crc          uint32
}

// ArchiveProof returns a test of whether a file holds, for a mapping, the very class archive that the JVM mapped there.
func (vm *VM) ArchiveProof() func(io.ReaderAt, target.Mapping) bool {
	return archiveProof(sync.OnceValue(func() []archiveRegion { return vm.On(vm.Target).archiveRegions() }))
}

// maxRegionSums bounds how often a forged header can have one file read. A true one lists far fewer regions.
const maxRegionSums = 64

// regionSums holds the regions that have been tried on one file.
type regionSums map[archiveRegion]bool

func (s regionSums) match(r archiveRegion, file io.ReaderAt) bool {
	if _, tried := s[r]; !tried && len(s) < maxRegionSums {
		s[r] = r.isIn(file)
	}
	return s[r]
}

func archiveProof(regions func() []archiveRegion) func(io.ReaderAt, target.Mapping) bool {
	var mu sync.Mutex
	sums := map[io.ReaderAt]regionSums{}
	return func(file io.ReaderAt, m target.Mapping) bool {
		mu.Lock()
		defer mu.Unlock()
		if sums[file] == nil {
			sums[file] = regionSums{}
		}
		end := m.Offset + m.Size()
		for at := m.Offset; at < end; {
			if i := slices.IndexFunc(regions(), func(r archiveRegion) bool { return r.offset <= at && at-r.offset < r.used && sums[file].match(r, file) }); i >= 0 {
				at = (regions()[i].offset + regions()[i].used).AlignUp(archivePage)
				continue
			}
			// Zeros pad a region to the largest page size.
			var page [archivePage]byte
			if n, _ := file.ReadAt(page[:], int64(at)); at == m.Offset || n == 0 || page != [archivePage]byte{} {
				return false
			}
			at += archivePage
		}
		return true
	}
}

func (r archiveRegion) isIn(file io.ReaderAt) bool {
	sum := crc32.NewIEEE()
	n, err := io.Copy(sum, io.NewSectionReader(file, int64(r.offset), int64(r.used)))
	return err == nil && target.Size(n) == r.used && sum.Sum32() == r.crc
}

func (vm *VM) archiveRegions() (regions []archiveRegion) {
	const largestArchive = 4 << 30
	for _, header := range vm.archiveHeaders() {
		for ; len(header) > 0; header = header[8:] {
			for _, layout := range regionLayouts {
				if len(header) < layout.used+8 {
					continue
				}
				r := archiveRegion{
					offset: target.Size(binary.LittleEndian.Uint64(header[layout.offset:])),
					used:   target.Size(binary.LittleEndian.Uint64(header[layout.used:])),
					crc:    binary.LittleEndian.Uint32(header),
				}
				if r.offset > 0 && r.offset%archivePage == 0 && r.offset < largestArchive && r.used < largestArchive {
					regions = append(regions, r)
				}
			}
		}
	}
	return regions
}

// archiveHeaders follows the statics of libjvm to each FileMapInfo. That of JDK 8, and that of a dynamic archive, are not exported.
func (vm *VM) archiveHeaders() (headers [][]byte) {
	const maxHeaders = 4
	pointers, onCHeap, _ := vm.staticPointers()
	for _, info := range pointers {
		for _, word := range vm.Reader().Words(info, fileMapInfoWords) {
			if !onCHeap(target.Address(word)) {
				continue
			}
			// On JDK 8 the header starts with a vtable pointer.
			for _, start := range []target.Address{target.Address(word), wordAt(target.Address(word), 1)} {
				r := vm.Reader()
				if magic := uint32(r.IntAt(start, 4)); magic != staticArchiveMagic && magic != dynamicArchiveMagic {
					continue
				}
				header := r.Bytes(start, regionTableEnd)
				if r.Err() == nil && len(headers) < maxHeaders && !slices.ContainsFunc(headers, func(h []byte) bool { return bytes.Equal(h, header) }) {
					headers = append(headers, header)
				}
			}
		}
	}
	return headers
}
