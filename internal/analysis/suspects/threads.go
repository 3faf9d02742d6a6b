package suspects

import (
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
)

const (
	// manyThreads is above what servers allow a pool by default, which is 200 for Tomcat and Jetty.
	manyThreads = 256
	// manyPools is for pools that are made and never shut down.
	manyPools = 64
	// So many objects in the finalizer's queue are more than one collection leaves there.
	manyQueued = 10_000
)

// ownPool matches the names that tell one executor or timer from the next.
var ownPool = regexp.MustCompile(`^(pool|Timer|ForkJoinPool|HttpClient)-[0-9]+`)

// pools returns a pile for the running threads of each name.
func (s *scene) pools() (piles []*pile) {
	byName, seen, pools := map[string]*pile{}, map[heap.Vertex]bool{}, map[string]bool{}
	for _, root := range s.GroupOf(s.Root()).Holds {
		group := s.GroupOf(root)
		v := s.VertexAt(group.Thread)
		if group.Kind != heap.RootThread || v == heap.NoVertex || seen[v] {
			continue
		}
		thread := s.ObjectOf(v)
		name, _ := thread.ThreadName()
		pattern := holders.PoolName(name)
		p := byName[pattern]
		if p == nil {
			p = &pile{id: "threads " + pattern, named: v, Suspect: Suspect{Kind: Threads, Class: thread.Class.SourceName(), Pool: pattern, Example: thread.Address}}
			byName[pattern], p.Limit = p, poolSize(thread)
		}
		if pool := ownPool.FindString(name); pool != "" && !pools[pool] {
			pools[pool] = true
			p.Owners++
		}
		seen[v], p.Count, p.Retained = true, p.Count+1, p.Retained+s.Retained(v)
		p.many = p.Count > manyThreads || p.Owners >= manyPools
	}
	s.threads = int64(len(seen))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		p := byName[name]
		if p.Limit < p.Count {
			p.Limit = 0
		} else if !p.many {
			p.Excuse = Bounded
		}
		piles = append(piles, p)
	}
	return piles
}

// poolSize returns the bound of the executor that a thread works for, or 0.
func poolSize(thread heap.Object) int64 {
	o := thread.As(heap.ThreadClass)
	for _, field := range []string{"holder", "task", "target", "wrappedRunnable", "this$0"} {
		if o.Has(field) {
			o = o.Ref(field)
		}
	}
	if size, _ := o.Int("maximumPoolSize"); size < math.MaxInt32 {
		return size
	}
	return 0
}

// backlog returns the finalizer's queue, by its commonest class, unless it is empty.
func (s *scene) backlog() []*pile {
	roots := s.GroupOf(s.Root()).Holds
	queued := s.GroupOf(roots[slices.IndexFunc(roots, s.IsFinalizerQueue)]).Holds
	if len(queued) == 0 {
		return nil
	}
	p := &pile{id: "finalizers", Suspect: Suspect{Kind: Finalizers, Owners: int64(len(queued))}}
	_, p.Retained = s.Finalizable()
	p.many, p.kin = p.Owners >= manyQueued || p.Retained >= leastLeak, amount{int64(p.Retained), p.Owners}
	counts := map[*class]int64{}
	for _, v := range queued {
		o := s.ObjectOf(v)
		c := s.classes.of(o.Class)
		if counts[c]++; counts[c] > p.Count {
			p.Count, p.Class, p.named, p.Example = counts[c], c.name, v, o.Address
		}
	}
	return []*pile{p}
}
