package ptrace

import (
	"encoding/binary"
	"os"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// The bits of an entry in /proc/PID/pagemap.
const (
	pagePresent = 1 << 63
	pageSwapped = 1 << 62
	pageOfFile  = 1 << 61
	// pageGuard marks a page that faults on any access. It also counts as swapped.
	pageGuard = 1 << 58
	// pageExclusive marks a page that is mapped only once.
	pageExclusive = 1 << 56
)

// PageMap tells which pages of a process hold data of their own. It implements target.Pager.
type PageMap struct{ file *os.File }

// OpenPageMap can be refused where reading memory is allowed: the file belongs to the process's user.
func (p *Process) OpenPageMap() (*PageMap, error) {
	file, err := os.Open(procfs.LiveThread(p.pid).Path("pagemap"))
	return &PageMap{file}, err
}

// Close closes the file.
func (m *PageMap) Close() error { return m.file.Close() }

// OwnPages implements target.Pager.
func (m *PageMap) OwnPages(r target.Range) (own []target.Range, _ error) {
	err := m.each(r, func(page target.Range, entry uint64) {
		if entry&(pageOfFile|pageGuard) == 0 {
			own = appendPage(own, page)
		}
	})
	return own, err
}

// each visits the pages that are present or swapped.
func (m *PageMap) each(r target.Range, visit func(page target.Range, entry uint64)) error {
	const entrySize, batch = 8, 8192
	page := target.Size(os.Getpagesize())
	buffer := make([]byte, entrySize*min(batch, r.Size()/page))
	for a := r.Start; a < r.End && len(buffer) > 0; {
		entries := buffer[:entrySize*min(batch, r.End.Sub(a)/page)]
		if _, err := m.file.ReadAt(entries, int64(target.Size(a)/page*entrySize)); err != nil {
			return err
		}
		for ; len(entries) > 0; entries, a = entries[entrySize:], a.Add(page) {
			if entry := binary.LittleEndian.Uint64(entries); entry&(pagePresent|pageSwapped) != 0 {
				visit(target.Range{Start: a, End: a.Add(page)}, entry)
			}
		}
	}
	return nil
}

func appendPage(runs []target.Range, page target.Range) []target.Range {
	if last := len(runs) - 1; last >= 0 && runs[last].End == page.Start {
		runs[last].End = page.End
		return runs
	}
	return append(runs, page)
}
