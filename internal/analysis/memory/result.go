package memory

import (
	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/target"
)

// Result is the result of `jsa memory`.
type Result struct {
	// RSS is the sum of the parts. It is 0 if the target does not tell which pages were resident.
	RSS target.Size `json:"rss_bytes,omitzero"`
	// KernelRSS is the kernel's own figure, which counts a page again for each address that it has.
	KernelRSS target.Size `json:"kernel_rss_bytes,omitzero"`
	// Repeated is what KernelRSS has too much of ZGC's heap.
	Repeated target.Size `json:"repeated_bytes,omitzero"`
	// Unmapped is the heap that ZGC has committed beyond what is resident. It is in no RSS, yet counts against the limit.
	Unmapped target.Size `json:"unmapped_bytes,omitzero"`
	// Swapped and HugeTLB are in no RSS.
	Swapped target.Size `json:"swapped_bytes,omitzero"`
	HugeTLB target.Size `json:"hugetlb_bytes,omitzero"`
	Limit   target.Size `json:"limit_bytes,omitzero"`
	Group   Group       `json:"cgroup,omitzero"`
	// Under any Allocator but glibc's, the malloc in use is all anonymous memory of no other kind, free or not.
	Allocator malloc.Allocator `json:"allocator"`
	Arenas    int              `json:"arenas,omitzero"`
	// Parts has one for each of regions.Kinds.
	Parts []Part `json:"parts"`
	// Owners divide the malloc that is in use, the biggest first.
	Owners []offheap.Owner `json:"owners"`
}

// Group is what counts against the limit, from all the processes under it.
type Group struct {
	Used      target.Size `json:"used_bytes"`
	Anonymous target.Size `json:"anonymous_bytes"`
	// Cache is the pages of files, which the kernel drops before it kills.
	Cache  target.Size `json:"cache_bytes"`
	Shared target.Size `json:"shared_bytes"`
	// Kernel is the rest: page tables, sockets and the like.
	Kernel target.Size `json:"kernel_bytes"`
}

// Amount measures some memory.
type Amount struct {
	// Resident is nil where Result.RSS is 0.
	Resident *target.Size `json:"resident_bytes,omitzero"`
	// Size is what is mapped and accessible, touched or not.
	Size target.Size `json:"size_bytes"`
}

// Bytes returns the resident bytes where they are known, and otherwise the size.
func (a Amount) Bytes() target.Size {
	if a.Resident == nil {
		return a.Size
	}
	return *a.Resident
}

// Part is the memory of one kind.
type Part struct {
	Name regions.Kind `json:"name"`
	Amount
	// Used, Committed and Max are as the JVM or malloc counts them, resident or not.
	Used      target.Size `json:"used_bytes,omitzero"`
	Committed target.Size `json:"committed_bytes,omitzero"`
	Max       target.Size `json:"max_bytes,omitzero"`
	// Trimmable is what malloc_trim would give back of the free malloc.
	Trimmable target.Size `json:"trimmable_bytes,omitzero"`
	// Details divide the stacks, the libraries and the files, the greatest first.
	Details []Detail `json:"details,omitzero"`
}

// Detail is a file, or the Count stacks of one sort.
type Detail struct {
	Name  string `json:"name"`
	Count int    `json:"count,omitzero"`
	Amount
}

// Part returns the part of a kind.
func (r *Result) Part(kind regions.Kind) *Part {
	for i := range r.Parts {
		if r.Parts[i].Name == kind {
			return &r.Parts[i]
		}
	}
	return &Part{Name: kind}
}

// Total is the RSS where that is known, and otherwise the sum of the sizes.
func (r *Result) Total() (total target.Size) {
	for _, p := range r.Parts {
		total += p.Bytes()
	}
	return total
}
