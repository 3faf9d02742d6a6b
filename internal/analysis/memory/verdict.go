package memory

import (
	"cmp"
	"context"
	"slices"

	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/target"
)

// Judged is a Result with what stands out in it.
type Judged struct {
	Result
	// Verdict has the greatest first, and is empty for a JVM that looks healthy.
	Verdict []Finding `json:"verdict"`
	// Growth is set if there was an earlier target. The verdict is then about that.
	Growth *Growth `json:"growth,omitzero"`
	Tuning Tuning  `json:"-"`
}

// Tuning is what decides between remedies.
type Tuning struct {
	Collector hotspot.Collector
	// MinHeap is the size below which the heap is never shrunk.
	MinHeap target.Size
	// CanTrim and CanCollectWhenIdle tell whether the JDK has the options for that.
	CanTrim, CanCollectWhenIdle bool
	IgnoresSystemGC             bool
}

// Subject is the name of a part, the kind of an owner, or one of the constants.
type Subject string

const (
	// UnusedHeap is resident, and holds no object.
	UnusedHeap Subject = "heap_unused"
	// HeapOverLimit is by how much the limit is passed once the heap has grown to its maximum.
	HeapOverLimit Subject = "heap_over_limit"
)

// Finding is a Subject that stands out, with its bytes or their growth. The command line words its Summary.
type Finding struct {
	Subject Subject     `json:"kind"`
	Bytes   target.Size `json:"bytes"`
	Summary string      `json:"summary"`
}

const (
	mb           = 1 << 20
	mostFindings = 2
)

// Examine is Take with a verdict.
func Examine(ctx context.Context, jvm *attach.Session) (Judged, error) {
	r, err := Take(ctx, jvm)
	if err != nil {
		return Judged{}, err
	}
	return attach.Peek(jvm, func(v *attach.View) (Judged, error) {
		return Judged{Result: r, Verdict: r.Judge(), Tuning: tuningOf(v.VM)}, nil
	})
}

func tuningOf(vm *hotspot.VM) Tuning {
	t := Tuning{Collector: vm.Collector, IgnoresSystemGC: vm.BoolFlag("DisableExplicitGC")}
	t.MinHeap = target.Size(cmp.Or(vm.UintFlag("MinHeapSize"), vm.UintFlag("InitialHeapSize")))
	_, t.CanTrim = vm.Flag("TrimNativeHeapInterval")
	_, t.CanCollectWhenIdle = vm.Flag("G1PeriodicGCInterval")
	return t
}

// Judge returns what is greater than in a healthy JVM, both in bytes and as a share of the RSS. Sizes without residency tell nothing.
func (r *Result) Judge() (found []Finding) {
	if r.RSS == 0 {
		return nil
	}
	consider := func(subject Subject, bytes, least, percent target.Size) {
		if bytes >= least && 100*bytes >= percent*r.RSS {
			found = append(found, Finding{Subject: subject, Bytes: bytes})
		}
	}
	part := func(kind regions.Kind, least, percent target.Size) {
		consider(Subject(kind), r.Part(kind).Bytes(), least, percent)
	}
	// A healthy heap has up to two and a half times as much resident as used.
	heap := r.Part(regions.Heap)
	if heap.Max != 0 && heap.Bytes() > 3*heap.Used {
		consider(UnusedHeap, heap.Bytes()-heap.Used, 128*mb, 40)
	} else if r.Limit != 0 && 10*(r.OutsideHeap()+heap.Bytes()) > 9*r.Limit {
		part(regions.Heap, 0, 60)
	}
	part(regions.Metaspace, max(48*mb, min(256*mb, r.RSS*2/5)), 20)
	part(regions.Stacks, 48*mb, 20)
	part(regions.MappedFiles, 64*mb, 25)
	part(regions.MallocFree, 64*mb, 25)
	part(regions.Other, 48*mb, 20)
	if len(r.Owners) == 0 {
		part(regions.MallocUsed, 128*mb, 30)
	}
	for _, o := range r.Owners {
		bytes := min(o.Bytes, *cmp.Or(o.Resident, &o.Bytes))
		if o.Kind == offheap.JVM {
			consider(Subject(o.Kind), bytes, 256*mb, 30)
		} else {
			consider(Subject(o.Kind), bytes, 32*mb, 15)
		}
	}
	found = greatest(found)
	// Where the rest alone fills the limit, no heap would fit, and the heap is not to blame.
	if rest := r.OutsideHeap(); rest < r.Limit*3/4 && rest+heap.Max > r.Limit && r.HugeTLB == 0 {
		found = append(found[:min(len(found), mostFindings-1)], Finding{Subject: HeapOverLimit, Bytes: rest + heap.Max - r.Limit})
	}
	return found
}

func greatest(found []Finding) []Finding {
	slices.SortStableFunc(found, func(a, b Finding) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return found[:min(len(found), mostFindings)]
}

// OutsideHeap is the resident memory beside the heap that the kernel cannot drop.
func (r *Result) OutsideHeap() (sum target.Size) {
	for _, p := range r.Parts {
		if !slices.Contains([]regions.Kind{regions.Heap, regions.CDS, regions.Libraries, regions.MappedFiles}, p.Name) {
			sum += p.Bytes()
		}
	}
	return sum
}
