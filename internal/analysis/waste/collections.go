package waste

import (
	"cmp"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Collections is the collections that are empty or oversized.
type Collections struct {
	WastedBytes target.Size `json:"wasted_bytes"`
	Count       int64       `json:"count"`
	// Groups holds those that waste most, first. LeftOut counts the others.
	Groups  []Slack `json:"groups"`
	LeftOut int     `json:"groups_left_out"`
}

// Slack is the collections of one class that have one problem.
type Slack struct {
	Class string `json:"class"`
	// Problem is "empty" or "oversized".
	Problem     string      `json:"problem"`
	Count       int64       `json:"count"`
	WastedBytes target.Size `json:"wasted_bytes"`
	Worst       Example     `json:"worst"`
}

// Example is one collection. Its Capacity is the length of its array.
type Example struct {
	Address     target.Address `json:"address"`
	Size        int64          `json:"size"`
	Capacity    int64          `json:"capacity"`
	WastedBytes target.Size    `json:"wasted_bytes"`
}

// problems is indexed by whether a collection has elements.
var problems = [...]string{"empty", "oversized"}

// allSlack puts together what the workers have found. Classes of one name count as one.
func (s *search) allSlack() (found Collections) {
	groups := map[[2]string]Slack{}
	for _, w := range s.workers {
		for i, class := range s.collections {
			for problem, slack := range w.slack[i] {
				if slack.Count > 0 {
					slack.Class, slack.Problem = class.Name, problems[problem]
					key := [2]string{slack.Class, slack.Problem}
					slack.add(groups[key])
					groups[key] = slack
				}
			}
		}
	}
	all := slices.SortedFunc(maps.Values(groups), func(a, b Slack) int {
		return cmp.Or(cmp.Compare(b.WastedBytes, a.WastedBytes), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Problem, b.Problem))
	})
	for _, g := range all {
		found.Count += g.Count
		found.WastedBytes += g.WastedBytes
	}
	found.Groups = all[:min(len(all), s.top)]
	found.LeftOut = len(all) - len(found.Groups)
	return found
}

func (s *Slack) add(more Slack) {
	s.Count += more.Count
	s.WastedBytes += more.WastedBytes
	if cmp.Or(cmp.Compare(more.Worst.WastedBytes, s.Worst.WastedBytes), cmp.Compare(s.Worst.Address, more.Worst.Address)) > 0 {
		s.Worst = more.Worst
	}
}

func (w *worker) addCollection(n heap.Object, v heap.Vertex) {
	if e := w.measure(n); e.WastedBytes > 0 {
		problem := valueKind(min(e.Size, 1))
		w.slack[w.plans[n.Class.Number()].collection][problem].add(Slack{Count: 1, WastedBytes: e.WastedBytes, Worst: e})
		w.climber.ownerOf(v, n.Address)[firstProblem+problem].add(Share{Count: 1, WastedBytes: e.WastedBytes, Address: n.Address})
	}
}

func (s *search) measure(n heap.Object) Example {
	e, layout := Example{Address: n.Address}, s.plans[n.Class.Number()].layout
	var own target.Size
	if !layout.Subclass {
		own = n.Size
	}
	if layout.Inner != 0 {
		// A TreeSet can be a view of a map's range, which has no layout.
		inner, found := s.index.Through(n, layout.Inner)
		if !found || s.plans[inner.Class.Number()].layout == nil || !s.claim(inner.Address) {
			return e
		}
		n, layout, own = inner, s.plans[inner.Class.Number()].layout, own+inner.Size
	}
	var array heap.Object
	if layout.Array != 0 {
		// An array of no length is one that all empty lists share.
		if a, found := s.index.Through(n, layout.Array); found && a.Length > 0 {
			array, e.Capacity = a, int64(a.Length)
		}
	}
	switch e.Size = layout.Size(s.index, n, e.Capacity); {
	case e.Size == 0:
		e.WastedBytes = own + array.Size
	case e.Size > 0 && e.Size < e.Capacity && e.Capacity > 2*layout.Needs(e.Size):
		// Growth alone leaves no array more than twice as long as it need be.
		format := &s.index.Format
		needed := (array.Class.ArrayBase + target.Size(layout.Needs(e.Size))*format.Oops.Size).AlignUp(format.Alignment)
		e.WastedBytes = array.Size - min(needed, array.Size)
	}
	return e
}
