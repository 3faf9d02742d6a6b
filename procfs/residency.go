package procfs

import "github.com/jsa-tools/jsa/target"

// Account is what the kernel counts of a process's memory.
type Account struct {
	RSS target.Size
	// Swapped and HugeTLB are no part of the RSS.
	Swapped, HugeTLB target.Size
	// Group is zero if no cgroup's limit is in sight.
	Group MemoryGroup
}

// MemoryGroup is the cgroup with the tightest limit on a process, and what all its processes have been charged.
type MemoryGroup struct {
	Limit, Used target.Size
	// Cache is the pages of files, which the kernel drops before it kills. Shared is tmpfs and shared memory, which it cannot drop.
	Anonymous, Cache, Shared target.Size
}

// Residency tells which pages of a process are in its RSS.
type Residency struct {
	Account
	// Pages is sorted.
	Pages []target.Range
	// Blurred has the mappings of which only the number of resident bytes is known. It is sorted.
	Blurred []Blur
}

// Blur is a mapping with some resident bytes, somewhere.
type Blur struct {
	target.Range
	Resident target.Size
}

// In returns the resident bytes within sorted ranges. Of a blurred mapping, they get their share.
func (r *Residency) In(ranges []target.Range) target.Size {
	resident, _ := target.Split(ranges, r.Pages)
	total := target.TotalSize(resident)
	for _, b := range r.Blurred {
		if covered, _ := target.Split([]target.Range{b.Range}, ranges); covered != nil {
			total += target.Size(float64(b.Resident) * float64(target.TotalSize(covered)) / float64(b.Size()))
		}
	}
	return total
}
