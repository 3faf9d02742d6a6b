package snapshot

import (
	"errors"
	"path"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// guardPages are pages that fault inside a readable mapping. Recent glibc puts one below each thread's stack.
// A pager leaves them out, and without one they would cost the copy all that follows them.
type guardPages struct {
	pages    []target.Range
	searched bool
}

// find reads all native memory the first time, which is before the stop. After that it only confirms what it found.
func (g *guardPages) find(t target.Memory, mappings []target.Mapping, heap target.Range) []target.Range {
	const stride = 64 * pageSize
	buffer := make([]byte, stride)
	faults := func(r target.Range) bool { return errors.Is(t.Read(buffer[:r.Size()], r.Start), target.ErrUnreadable) }
	if g.searched {
		return slices.DeleteFunc(slices.Clone(g.pages), func(page target.Range) bool { return !faults(page) })
	}
	g.searched = true
	for _, m := range mappings {
		if !m.Readable || !m.Writable || m.Shared || path.IsAbs(m.Path) {
			continue
		}
		for _, r := range m.Without([]target.Range{heap}) {
			for a := r.Start; a < r.End; a += stride {
				piece := target.Range{Start: a, End: min(a+stride, r.End)}
				if !faults(piece) {
					continue
				}
				for at := piece.Start; at < piece.End; at += pageSize {
					if page := (target.Range{Start: at, End: at + pageSize}); faults(page) {
						g.pages = append(g.pages, page)
					}
				}
			}
		}
	}
	return g.pages
}
