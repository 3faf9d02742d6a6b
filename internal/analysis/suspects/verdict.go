package suspects

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// Options may be zero.
type Options struct {
	// MaxHeap tells if the heap is nearly full.
	MaxHeap  target.Size
	Progress heap.Progress
}

// scene is a heap that is being judged.
type scene struct {
	*heap.Dominators
	classes classes
	names   holders.Namer
	threads int64
	// held is the outermost piles in the dominator tree, and counted those that go by their numbers: loaders, threads, finalizers and native memory.
	held, counted []*pile
	result        Result
}

func survey(ctx context.Context, ix *heap.Index, options Options) (*scene, error) {
	d, err := ix.Dominators(ctx, options.Progress)
	if err != nil {
		return nil, err
	}
	s := &scene{Dominators: d, classes: classify(ix), names: holders.NewNamer(d.Holding)}
	s.result = Result{Total: d.Retained(d.Root()), OutOfMemory: readout.FindOutOfMemory(ix.Heap), Suspects: []Suspect{}, Excused: []Suspect{}}
	s.result.Full = s.result.OutOfMemory != nil || options.MaxHeap > 0 && s.result.Total >= options.MaxHeap/100*fullPercent
	loaders, leaked := s.leakedLoaders()
	s.counted = slices.Concat(loaders, s.pools(), s.backlog())
	native, err := s.native(ctx)
	if err != nil {
		return nil, err
	}
	s.counted = append(s.counted, native...)
	root, err := s.merge(ctx, leaked)
	if err != nil {
		return nil, err
	}
	s.held = s.pilesIn(root.children, "")
	return s, heap.GaveUp(ctx)
}

const (
	// A pile is a leak if it has leastLeak, and this part of what the bigger and the excused leave of the heap,
	leastLeak target.Size = 8 << 20
	leakShare             = 5
	// though never less than this part of all.
	leastShare = 10
	// Objects of one class under many holders need this part.
	spreadShare = 2
	fullPercent = 85
)

// Of judges an index of the live objects.
func Of(ctx context.Context, ix *heap.Index, options Options) (Result, error) {
	s, err := survey(ctx, ix, options)
	if err != nil {
		return Result{}, err
	}
	found, rest := slices.DeleteFunc(slices.Clone(s.counted), func(p *pile) bool { return !p.many }), s.result.Total
	for _, p := range found {
		if p.isInHeap() && p.Excuse == "" {
			rest -= min(rest, p.Retained)
		}
	}
	least := max(leastLeak, s.result.Total/leastShare)
	if s.result.Full {
		least = s.result.Total / leastShare
	}
	// What is excused must not hide a leak.
	piles := sumUp(candidates(s.held))
	for _, p := range piles {
		if p.Excuse != "" && p.Retained >= least {
			found, rest = append(found, p), rest-min(rest, p.Retained)
		}
	}
	piles = slices.DeleteFunc(piles, func(p *pile) bool { return p.Excuse != "" })
	for ; len(piles) > 0 && piles[0].Retained >= max(least, rest/leakShare); piles = piles[1:] {
		found, rest = append(found, piles[0]), rest-min(rest, piles[0].Retained)
	}
	if p := spread(piles); p != nil && p.Retained >= max(least, rest/spreadShare) {
		found = append(found, p)
		piles = slices.DeleteFunc(piles, func(part *pile) bool { return part.Class == p.Class })
	}
	// One moment cannot tell a few leaks from a few tables, but none that large must go unsaid.
	for _, p := range piles {
		if p.Retained >= least {
			p.Excuse, found = Several, append(found, p)
		}
	}
	weight := func(p *pile) int64 { return gravity(p, int64(p.Retained), p.Count) }
	slices.SortStableFunc(found, func(a, b *pile) int { return cmp.Compare(weight(b), weight(a)) })
	return s.conclude(found), nil
}

// candidates goes down through the piles that have few elements, or most in one.
func candidates(piles []*pile) (found []*pile) {
	for _, p := range piles {
		switch {
		case p.many:
			found = append(found, p)
		case p.blocks:
			if p.Kind != Frame && !isText(p.Container) {
				p.Excuse = cmp.Or(p.Excuse, Arrays)
			}
			found = append(found, p)
		default:
			for _, inner := range candidates(p.inner) {
				if p.Excuse == Storage {
					inner.Excuse = Storage
				}
				found = append(found, inner)
			}
		}
	}
	return found
}

func isText(container string) bool {
	return strings.HasPrefix(container, "java.lang.StringBu") || container == "java.io.ByteArrayOutputStream"
}

// spread sums the piles of the program's own class that has the most bytes in them.
func spread(piles []*pile) (most *pile) {
	sums := map[string]*pile{}
	for _, p := range piles {
		if p.blocks || p.Kind == ThreadLocal || classname.InJDK(p.Class) {
			continue
		}
		sum := sums[p.Class]
		if sum == nil {
			sum = &pile{named: p.named, Suspect: Suspect{Kind: Instances, Class: p.Class, Field: p.Field, Root: p.Root, Example: p.Example}}
			sums[p.Class] = sum
		}
		if sum.Count, sum.Retained, sum.Owners = sum.Count+p.Count, sum.Retained+p.Retained, sum.Owners+1; most == nil || sum.Retained > most.Retained {
			most = sum
		}
	}
	return most
}

// gravity weighs some of a pile. Threads and loaders take memory outside the heap, and what threads hold is a pile of its own.
func gravity(p *pile, bytes, count int64) int64 {
	const stack, metaspace = 64 << 10, 8 << 10
	switch p.Kind {
	case Threads:
		return count * stack
	case Loader:
		return bytes + count*metaspace
	}
	return bytes
}

// conclude names the piles, and tells each leak once.
func (s *scene) conclude(found []*pile) Result {
	r, told := s.result, map[string]bool{}
	for _, p := range found {
		if p.Kind == Loader && p.Excuse != "" || p.Kind != Loader && p.Kind != Native && p.Field != "" && told[p.Field] {
			continue
		}
		told[p.Field] = told[p.Field] || p.Kind != Native
		suspect := p.described()
		if suspect.Name = s.names.Name(p.named); p.Excuse == "" || r.Full && p.isInHeap() {
			r.Suspects = append(r.Suspects, suspect)
		} else {
			r.Excused = append(r.Excused, suspect)
		}
	}
	return r
}

func (p *pile) isInHeap() bool { return p.Kind != Threads && p.Kind != Native }

// described adds what the inner piles tell.
func (p *pile) described() Suspect {
	suspect := p.Suspect
	for at := p; len(at.inner) > 0 && at.inner[0].Retained >= p.Retained/2; {
		if at = at.inner[0]; at.Field != "" && strings.TrimSuffix(at.Field, "[*]") != strings.TrimSuffix(p.Field, "[*]") {
			suspect.Mostly = at.Field
		} else if p.Kind == ThreadLocal && at == p.inner[0] && at.many {
			suspect.Class, suspect.Count = at.Class, at.Count
		}
	}
	return suspect
}
