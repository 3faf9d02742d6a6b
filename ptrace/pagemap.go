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
	const entrySize, batch = 8, 8192
	page := target.Size(os.Getpagesize())
	buffer := make([]byte, entrySize*min(batch, r.Size()/page))
	for a := r.Start; a < r.End && len(buffer) > 0; {
		entries := buffer[:entrySize*min(batch, r.End.Sub(a)/page)]
		if _, err := m.file.ReadAt(entries, int64(target.Size(a)/page*entrySize)); err != nil {
			return nil, err
		}
		for ; len(entries) > 0; entries, a = entries[entrySize:], a.Add(page) {
			entry := binary.LittleEndian.Uint64(entries)
			if entry&(pagePresent|pageSwapped) == 0 || entry&(pageOfFile|pageGuard) != 0 {
				continue
			}
			if last := len(own) - 1; last >= 0 && own[last].End == a {
				own[last].End = a.Add(page)
			} else {
				own = append(own, target.Range{Start: a, End: a.Add(page)})
			}
		}
	}
	return own, nil
}
