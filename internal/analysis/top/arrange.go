package top

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
)

// Order is what threads are sorted by.
type Order string

// Numbers fall, and names rise.
const (
	ByCPU   Order = "cpu"
	ByAlloc Order = "alloc"
	ByTime  Order = "time"
	ByName  Order = "name"
)

// Orders has them all.
var Orders = []Order{ByCPU, ByAlloc, ByTime, ByName}

func (o Order) compare(a, b Thread) (first int) {
	switch o {
	case ByAlloc:
		first = cmp.Compare(b.AllocRate, a.AllocRate)
	case ByTime:
		first = cmp.Compare(b.CPUSeconds, a.CPUSeconds)
	case ByName:
		return cmp.Or(strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), a.NativeID-b.NativeID)
	}
	return cmp.Or(first, cmp.Compare(b.CPUPercent, a.CPUPercent), cmp.Compare(b.CPUSeconds, a.CPUSeconds), a.NativeID-b.NativeID)
}

// Arranged returns a sorted copy, in which each pool may be one row.
func Arranged(threads []Thread, order Order, byPool bool) []Thread {
	if threads = slices.Clone(threads); byPool {
		threads = pooled(threads)
	}
	slices.SortFunc(threads, order.compare)
	return threads
}

// Pool is what the threads of one pool share.
type Pool struct {
	kind    cputime.Kind
	pattern string
}

// Pool goes by the name without its numbers. The 1 of G1 and the 2 of C2 tell no threads of a pool apart.
func (t Thread) Pool() Pool {
	if first, rest, found := strings.Cut(t.Name, " "); found && (t.Kind == cputime.GC || t.Kind == cputime.Compiler) {
		return Pool{t.Kind, first + " " + holders.PoolName(rest)}
	}
	return Pool{t.Kind, holders.PoolName(t.Name)}
}

// pooled sums up the threads of each pool, whose first member is its busiest. A thread that has no like stays as it is.
func pooled(threads []Thread) (pools []Thread) {
	places := map[Pool]int{}
	slices.SortFunc(threads, ByCPU.compare)
	for _, t := range threads {
		pool := t.Pool()
		at, known := places[pool]
		if !known {
			places[pool], pools = len(pools), append(pools, t)
			continue
		}
		sum := &pools[at]
		sum.Name, sum.Members = pool.pattern, max(sum.Members, 1)+1
		sum.CPUPercent += t.CPUPercent
		sum.AllocRate += t.AllocRate
		sum.CPUSeconds += t.CPUSeconds
	}
	return pools
}
