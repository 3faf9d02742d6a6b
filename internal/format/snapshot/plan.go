// Package snapshot chooses what of a JVM's address space is worth keeping, and puts it together as a core.
package snapshot

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

const (
	pageSize = 4096
	// libraryBudget bounds the libraries that are kept whole, besides libjvm, for the sake of native stacks.
	libraryBudget = 12 << 20
	// largestRelocated bounds the part of a library that the loader writes and then makes read-only.
	largestRelocated = 1 << 20
)

// Files is the mapped files that a snapshot keeps whole. Their unchanged pages are read from the
// files themselves, outside the pause and without adding to the JVM's RSS.
type Files struct {
	// kept has nil for a file that is not at hand, which is then read from the JVM's memory.
	kept    map[string]*os.File
	symbols map[target.Address][]target.Symbol
	guards  guardPages
}

// ChooseFiles looks at a JVM that may be running.
func ChooseFiles(t target.Target, libjvm target.Mapping) (*Files, error) {
	mappings, err := t.Mappings()
	if err != nil {
		return nil, err
	}
	sizes, isCode := map[string]target.Size{}, map[string]bool{}
	for _, m := range mappings {
		if m.Readable {
			sizes[m.Path] += m.Size()
		}
		isCode[m.Path] = isCode[m.Path] || m.Executable
	}
	f := &Files{kept: map[string]*os.File{}, symbols: map[target.Address][]target.Symbol{}}
	budget := target.Size(libraryBudget)
	// The libraries that were loaded first, which every stack runs through, lie highest.
	for _, m := range slices.Backward(mappings) {
		_, chosen := f.kept[m.Path]
		switch {
		case chosen || !path.IsAbs(m.Path) || m.Shared:
			continue
		case m.Start == libjvm.Start, m.Offset == 0 && isCode[m.Path] && m.Path != libjvm.Path && sizes[m.Path] <= budget:
			if m.Start != libjvm.Start {
				budget -= sizes[m.Path]
			}
			// Without them only native frames lose their names, and `stack --mixed` then says so.
			f.symbols[m.Start], _ = vmstructs.Symbols(t, m)
		case !namedAsArchive(m):
			continue
		}
		f.kept[m.Path] = openIfSame(t, m)
	}
	return f, nil
}

func namedAsArchive(m target.Mapping) bool {
	extension := path.Ext(m.Path)
	return extension == ".jsa" || extension == ".aot"
}

// Close closes the files.
func (f *Files) Close() {
	for _, file := range f.kept {
		if file != nil {
			_ = file.Close()
		}
	}
}

// Plan divides an address space by where its bytes come from. What it does not list is left out.
type Plan struct {
	// Copy has to be read in the stop. It is sorted.
	Copy []target.Range
	// Archived is the mappings of class archives.
	Archived []target.Range

	heap      target.Range
	mappings  []target.Mapping
	zeros     []target.Range
	fromFiles []target.Mapping
	files     *Files
}

// Layout is what the planner has to be told about the JVM.
type Layout struct {
	// Heap is where objects can lie. Only Used is kept of it.
	Heap target.Range
	Used []target.Range
	// Archive is where the shared classes lie, whatever their file is called.
	Archive target.Range
}

// Plan looks at the JVM's memory. Without a pager it has to copy all that is accessible.
func (f *Files) Plan(t target.Target, pager target.Pager, layout Layout) (*Plan, error) {
	mappings, err := t.Mappings()
	if err != nil {
		return nil, err
	}
	p := &Plan{heap: layout.Heap, mappings: mappings, files: f}
	for _, r := range layout.Used {
		p.Copy = append(p.Copy, target.Range{Start: r.Start &^ (pageSize - 1), End: target.Address(target.Size(r.End).AlignUp(pageSize))})
	}
	p.Copy = target.Merge(p.Copy)
	settled := target.Merge(append(slices.Clone(p.Copy), layout.Heap))
	if pager == nil {
		settled = target.Merge(append(settled, f.guards.find(t, mappings, layout.Heap)...))
	}
	for _, m := range mappings {
		// Some of the kernel's own pages cannot be read.
		if !m.Readable || strings.HasPrefix(m.Path, "[v") && m.Path != "[vdso]" {
			continue
		}
		// The kernel merges a mapping with its neighbour if they are alike.
		for _, r := range m.Without(settled) {
			part := m
			part.Range, part.Offset = r, m.Offset+r.Start.Sub(m.Start)
			if err := p.add(part, pager, layout); err != nil {
				return nil, err
			}
		}
	}
	// A range is lost from its first unreadable page on, so those of different mappings stay apart.
	slices.SortFunc(p.Copy, func(a, b target.Range) int { return cmp.Compare(a.Start, b.Start) })
	return p, nil
}

func (p *Plan) add(m target.Mapping, pager target.Pager, layout Layout) (err error) {
	file, kept := p.files.kept[m.Path]
	anonymous := !path.IsAbs(m.Path)
	if !anonymous && (namedAsArchive(m) || m.Intersect(layout.Archive).Size() > 0) {
		kept, p.Archived = true, append(p.Archived, m.Range)
	}
	switch {
	case file != nil && pager == nil && p.isConstant(m):
		p.fromFiles = append(p.fromFiles, m)
		return nil
	case m.Path == "[vdso]", strings.Contains(m.Path, "/hsperfdata_"), kept && !anonymous && (file == nil || pager == nil):
		p.Copy = append(p.Copy, m.Range)
		return nil
	case m.Shared:
		// Such memory may be huge, and reading it can allocate it. It holds nothing of the JVM's own.
		return nil
	case !anonymous && !kept && !m.Writable && m.Size() > largestRelocated:
		// A core holds such files whole, and the JDK's modules alone are 130 MB.
		return nil
	}
	own := []target.Range{m.Range}
	if pager != nil {
		if own, err = pager.OwnPages(m.Range); err != nil {
			return err
		}
	} else if !anonymous && !m.Writable {
		return nil
	}
	p.Copy = append(p.Copy, own...)
	for _, r := range m.Without(own) {
		if anonymous {
			p.zeros = append(p.zeros, r)
		} else if kept {
			p.fromFiles = append(p.fromFiles, target.Mapping{Range: r, Path: m.Path, Offset: m.Offset + r.Start.Sub(m.Start)})
		}
	}
	return nil
}

// isConstant reports whether a mapping is a library's code or constants. What the loader has changed and
// then made read-only lies just before the variables. A class archive may have been relocated throughout.
func (p *Plan) isConstant(m target.Mapping) bool {
	if m.Writable || slices.Contains(p.Archived, m.Range) {
		return false
	}
	i, found := slices.BinarySearchFunc(p.mappings, m.End, target.Mapping.Compare)
	return m.Executable || found && p.mappings[i].Path == m.Path && p.mappings[i].Readable && !p.mappings[i].Writable
}

// Size returns about the most that the snapshot will take.
func (p *Plan) Size() target.Size {
	const notes = 4 << 20
	size := notes + target.TotalSize(p.Copy)
	for _, m := range p.fromFiles {
		size += m.Size()
	}
	return size
}
