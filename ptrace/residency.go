package ptrace

import (
	"path"
	"strings"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// largestGuard bounds the inaccessible mappings that may have pages. Larger ones are reservations, of up to terabytes.
const largestGuard = 1 << 20

// Residency finds the pages that are in the RSS. It touches none, and the process may run.
func (p *Process) Residency() (*procfs.Residency, error) {
	account, err := procfs.ReadAccount(p.pid)
	if err != nil {
		return nil, err
	}
	r := &procfs.Residency{Account: account}
	if r.Pages, err = p.residentPages(account); err != nil {
		// That is the second choice also because smaps locks the address space for a whole mapping at a time.
		r.Blurred, err = procfs.BlurredResidency(p.pid)
	}
	return r, err
}

func (p *Process) residentPages(account procfs.Account) ([]target.Range, error) {
	pages, err := p.OpenPageMap()
	if err != nil {
		return nil, err
	}
	defer func() { _ = pages.Close() }()
	mappings, err := p.Mappings()
	if err != nil {
		return nil, err
	}
	var certain, doubtful []target.Range
	for _, m := range mappings {
		if !m.Readable && m.Size() > largestGuard || m.Path == "[vsyscall]" || account.HugeTLB > 0 && isHugeTLB(m) {
			continue
		}
		// Some kernels call the huge page of zeros a file's.
		counted := uint64(pageExclusive)
		if path.IsAbs(m.Path) || m.Shared || m.Path == "[vdso]" {
			counted |= pageOfFile
		}
		err := pages.each(m.Range, func(page target.Range, entry uint64) {
			if entry&pagePresent != 0 && entry&counted != 0 {
				certain = appendPage(certain, page)
			} else if entry&pagePresent != 0 {
				doubtful = appendPage(doubtful, page)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	// A page that is neither the process's alone nor a file's is the page of zeros, which is in no RSS, or is shared
	// since a fork, and is in it. Before Linux 4.2 all anonymous pages look like that. The kernel's total decides.
	if target.TotalSize(certain)+target.TotalSize(doubtful)/2 < account.RSS {
		return target.Merge(append(certain, doubtful...)), nil
	}
	return certain, nil
}

func isHugeTLB(m target.Mapping) bool {
	return m.Path == "/anon_hugepage" || strings.HasPrefix(m.Path, "/SYSV") || strings.Contains(m.Path, "hugetlb") || strings.Contains(m.Path, "/hugepages/")
}
