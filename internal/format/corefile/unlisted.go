package corefile

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"path"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// unnamedFile is the path of a mapping that is a file's, but whose name is lost.
const unnamedFile = "/(unnamed file)"

// loadedFile is an ELF file as it lies in memory.
type loadedFile struct {
	bias     target.Address
	segments []elf.Prog64
	dynamic  target.Address
	tags     map[elf.DynTag]target.Address
}

// linkMap is the public start of an entry in the dynamic loader's list.
type linkMap struct{ Bias, Name, Dynamic, Next target.Address }

// nameMappings stands in for NT_FILE, which the kernel leaves out when it would exceed 4 MB.
// Programs and libraries are found by their ELF headers, and named by the dynamic loader's list.
func (im *Image) nameMappings(readOnly []target.Range) {
	im.unlisted = true
	// Next to nothing but a file is mapped for reading alone, and a snapshot must not take it for the JVM's own data.
	for _, r := range readOnly {
		if i, found := slices.BinarySearchFunc(im.Maps, r.Start, target.Mapping.Compare); found {
			im.Maps[i].Path = unnamedFile
		}
	}
	const maxFiles = 4096
	var files []loadedFile
	var list target.Address
	for i := 0; i < len(im.Segments) && len(files) < maxFiles; i++ {
		if file, ok := im.loadedAt(i); ok {
			files, list = append(files, file), cmp.Or(list, file.tags[elf.DT_DEBUG])
		}
	}
	names := im.loaderNames(list, maxFiles)
	for _, file := range files {
		name := names[file.dynamic]
		if file.tags[elf.DT_DEBUG] != 0 {
			name = cmp.Or(name, im.text(im.programName()))
		}
		// The list is on the C heap, which the crash may have damaged.
		if name = cmp.Or(name, im.soname(file)); name != "" {
			im.nameSegments(file, path.Join("/", name))
		}
	}
}

// loadedAt decodes the ELF file whose header starts a segment, if the loader has laid it out.
func (im *Image) loadedAt(i int) (file loadedFile, ok bool) {
	const maxSegments, maxTags = 64, 512
	first := im.Segments[i]
	var header elf.Header64
	if im.Maps[i].Writable || !bytes.HasPrefix(first.Data, []byte(elf.ELFMAG)) || !decode(im, first.Start, &header) || header.Phnum > maxSegments {
		return file, false
	}
	file.segments = make([]elf.Prog64, header.Phnum)
	ok = im.readSegments(&file, first.Start, first.Start.Add(target.Size(header.Phoff)), header.Phoff)
	// Tools such as patchelf move the table to a segment of its own, which is among the last of the file.
	const nearby = 16
	for _, s := range im.Segments[i+1 : min(i+nearby, len(im.Segments))] {
		end := min(s.held().End, s.Start.Add(nearby*pageSize))
		for at := s.Start.Add(target.Size(header.Phoff % pageSize)); !ok && s.Start <= at && at < end; at += pageSize {
			ok = im.readSegments(&file, first.Start, at, header.Phoff)
		}
	}
	dynamic := slices.IndexFunc(file.segments, func(s elf.Prog64) bool { return elf.ProgType(s.Type) == elf.PT_DYNAMIC })
	if !ok || dynamic < 0 {
		return file, false
	}
	file.dynamic, file.tags = file.bias+target.Address(file.segments[dynamic].Vaddr), map[elf.DynTag]target.Address{}
	var entry elf.Dyn64
	for n := 0; n < maxTags && decode(im, file.dynamic.Add(target.Size(n*binary.Size(entry))), &entry) && entry.Tag != 0; n++ {
		file.tags[elf.DynTag(entry.Tag)] = target.Address(entry.Val)
	}
	// The vDSO, and a library that is mapped as plain data, have no writable part.
	j, found := slices.BinarySearchFunc(im.Maps, file.dynamic, target.Mapping.Compare)
	return file, found && j > i
}

// readSegments accepts a table of program headers only if it puts itself where it was found.
func (im *Image) readSegments(file *loadedFile, start, table target.Address, offset uint64) bool {
	if !decode(im, table, file.segments) {
		return false
	}
	first := slices.IndexFunc(file.segments, isLoad)
	if first < 0 {
		return false
	}
	file.bias = start - target.Address(file.segments[first].Vaddr-file.segments[first].Off)
	return slices.ContainsFunc(file.segments, func(s elf.Prog64) bool {
		return isLoad(s) && offset-s.Off < s.Filesz && file.bias+target.Address(s.Vaddr+offset-s.Off) == table
	})
}

func isLoad(s elf.Prog64) bool { return elf.ProgType(s.Type) == elf.PT_LOAD }

// loaderNames returns the paths in the loader's list, by the address of each file's dynamic section.
func (im *Image) loaderNames(debug target.Address, limit int) map[target.Address]string {
	names := map[target.Address]string{}
	var head struct{ Version, First target.Address }
	decode(im, debug, &head)
	for entry := (linkMap{Next: head.First}); limit > 0 && decode(im, entry.Next, &entry); limit-- {
		names[entry.Dynamic] = im.text(entry.Name)
	}
	return names
}

// programName returns the address of the path that was given to execve.
func (im *Image) programName() target.Address {
	const atExecFn, entrySize = 31, 16
	for entry := range slices.Chunk(im.Auxv, entrySize) {
		if len(entry) == entrySize && binary.LittleEndian.Uint64(entry) == atExecFn {
			return target.Address(binary.LittleEndian.Uint64(entry[entrySize/2:]))
		}
	}
	return 0
}

func (im *Image) soname(file loadedFile) string {
	table, offset := file.tags[elf.DT_STRTAB], file.tags[elf.DT_SONAME]
	if offset == 0 {
		return ""
	}
	// glibc relocates this pointer in place; musl does not.
	if table < file.bias {
		table += file.bias
	}
	return im.text(table + offset)
}

func (im *Image) nameSegments(file loadedFile, name string) {
	for _, s := range file.segments {
		start := file.bias + target.Address(s.Vaddr)
		i, _ := slices.BinarySearchFunc(im.Maps, start, target.Mapping.Compare)
		for ; isLoad(s) && i < len(im.Maps) && im.Maps[i].Start < start.Add(target.Size(s.Filesz)); i++ {
			m := &im.Maps[i]
			m.Path, m.Offset, m.Readable = name, target.Size(s.Off)+target.Size(m.Start-start), true
		}
	}
}

// decode reads a record, or a slice of them, from what the core itself holds.
func decode[T any](im *Image, at target.Address, into T) bool {
	data := make([]byte, binary.Size(into))
	if im.Read(data, at) != nil {
		return false
	}
	_, err := binary.Decode(data, binary.LittleEndian, into)
	return err == nil
}

// longestPath is that of Linux.
const longestPath = 4096

func (im *Image) text(at target.Address) string {
	text, _, ended := bytes.Cut(im.View(target.Range{Start: at, End: at.Add(longestPath)}), []byte{0})
	if !ended {
		return ""
	}
	return string(text)
}
