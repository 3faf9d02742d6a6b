package holders

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// ReferrerKind says where a reference lies.
type ReferrerKind string

// The kinds. FromFrame is a frame of a virtual thread that is not mounted, and FromInstance the header of an instance of the class.
const (
	FromStatic     ReferrerKind = "static"
	FromField      ReferrerKind = "field"
	FromElement    ReferrerKind = "element"
	FromInstance   ReferrerKind = "instance"
	FromLoaderData ReferrerKind = "loader_data"
	FromFrame      ReferrerKind = "frame"
	FromRoot       ReferrerKind = "root"
)

// kindOrder breaks ties, in favour of what the application has declared.
var kindOrder = []ReferrerKind{FromStatic, FromField, FromElement, FromInstance, FromLoaderData, FromFrame, FromRoot}

// Grip says how one reference holds its object.
type Grip string

// The grips. All but the first are those of java.lang.ref; GripWeak is that of the JVM's weak tables too.
const (
	GripStrong  Grip = "strong"
	GripSoft    Grip = "soft"
	GripWeak    Grip = "weak"
	GripPhantom Grip = "phantom"
	GripFinal   Grip = "final"
)

var referentGrips = map[heap.EdgeKind]Grip{heap.EdgeSoft: GripSoft, heap.EdgeWeak: GripWeak, heap.EdgePhantom: GripPhantom, heap.EdgeFinal: GripFinal}

// Example is one object that refers to another.
type Example struct {
	Address target.Address `json:"address"`
	// Index is the first element of an array that does.
	Index *int `json:"index,omitempty"`
}

// Referrer is the references to an object from one field of one class, or from one root.
type Referrer struct {
	Kind     ReferrerKind `json:"kind"`
	Strength Grip         `json:"strength"`
	// Class is empty for a root and for the boot loader. Loader is set where several loaders define a class of that name.
	Class       string `json:"class,omitempty"`
	SourceClass string `json:"-"`
	Loader      string `json:"loader,omitempty"`
	// Via is as in a Step, with [*] for any index, and super. before a hidden field.
	Via          string        `json:"via,omitempty"`
	Root         string        `json:"root,omitempty"`
	RootKind     heap.RootKind `json:"root_kind,omitempty"`
	Conservative bool          `json:"conservative"`
	// References lie in Objects objects, of which Examples has those with the lowest addresses. A thread's root has its Thread.
	References int64     `json:"references"`
	Objects    int64     `json:"objects"`
	Examples   []Example `json:"examples"`
}

// Referrers is all that points at one object.
type Referrers struct {
	Address     target.Address `json:"address"`
	Class       string         `json:"class"`
	SourceClass string         `json:"-"`
	// Mirrors names the class that a java.lang.Class stands for.
	Mirrors string `json:"mirrors,omitempty"`
	// Reachable is false for an object that the index lacks.
	Reachable  bool  `json:"reachable"`
	References int64 `json:"references"`
	// Referrers has the most references first.
	Referrers []Referrer `json:"referrers"`
	LeftOut   int        `json:"left_out"`
}

// ReferrerLimits bounds the Referrers that are kept, and the Examples of each. 0 keeps all.
type ReferrerLimits struct{ Top, Examples int }

// FindReferrers is ReferrersIn for a JVM.
func FindReferrers(ctx context.Context, jvm *attach.Session, q Query, limits ReferrerLimits) (Referrers, error) {
	w := want(heap.Weak, q.Object)
	w.Holders = false
	return attach.Analyse(ctx, jvm, w, func(ix *heap.Index) (Referrers, error) { return ReferrersIn(ctx, ix, q, limits) })
}

// ReferrersIn finds the objects of an index, the loaders and the roots that point at the query's object.
func ReferrersIn(ctx context.Context, ix *heap.Index, q Query, limits ReferrerLimits) (Referrers, error) {
	o, err := q.find(ix)
	if err != nil {
		return Referrers{}, err
	}
	result := Referrers{Address: o.Address, Class: o.Class.Name, SourceClass: o.Class.SourceName(), Reachable: ix.Has(o.Address)}
	if !result.Reachable {
		return result, heap.GaveUp(ctx)
	}
	if class := ix.ClassAt(ix.At(o.Address).Mirrors()); class != nil {
		result.Mirrors = class.Name
	}
	slots, err := slotsTo(ctx, ix, o.Address, limits.Examples)
	if err != nil {
		return Referrers{}, err
	}
	w := newWording(ix)
	all := slices.Concat(w.fromLoaders(o.Address, limits.Examples), w.fromRoots(o.Address))
	for s, found := range slots {
		all = append(all, w.fromSlot(s, found))
	}
	for _, r := range all {
		result.References += r.References
	}
	slices.SortFunc(all, compareReferrers)
	result.Referrers = firstOf(all, limits.Top)
	result.LeftOut = len(all) - len(result.Referrers)
	return result, nil
}

// compareReferrers leaves no tie between two that differ, since they come out of a map.
func compareReferrers(a, b Referrer) int {
	return cmp.Or(
		cmp.Compare(b.References, a.References), cmp.Compare(slices.Index(kindOrder, a.Kind), slices.Index(kindOrder, b.Kind)),
		cmp.Compare(a.Class, b.Class), cmp.Compare(a.Via, b.Via), cmp.Compare(a.Root, b.Root), cmp.Compare(a.RootKind, b.RootKind),
		slices.CompareFunc(a.Examples, b.Examples, func(a, b Example) int { return cmp.Compare(a.Address, b.Address) }),
	)
}

func (w wording) fromSlot(s slot, found *sightings) Referrer {
	first := found.lowest[0]
	holder := w.ix.At(first.holder)
	l := w.linkOf(holder, heap.Edge{Kind: s.kind, Offset: first.offset})
	r := w.referrer(cmp.Or(l.static, s.class), found)
	r.Via, r.Strength = l.via, cmp.Or(referentGrips[s.kind], GripStrong)
	switch {
	case s.kind == heap.EdgeStatic:
		r.Kind = FromStatic
	case s.kind == heap.EdgeClass:
		r.Kind = FromInstance
	case s.kind == heap.EdgeConservative:
		r.Kind, r.Conservative = FromFrame, true
	case s.class.IsArray():
		r.Kind, r.Via = FromElement, "[*]"
		if _, inFlatValue, found := strings.Cut(l.step, "]"); found {
			r.Via += inFlatValue
		}
		for i, at := range found.lowest {
			r.Examples[i].Index = new(int((at.offset - s.class.ArrayBase) / elementSize(w.ix, s.class)))
		}
	default:
		r.Kind, r.Via = FromField, cmp.Or(strings.TrimPrefix(l.step, "."), l.via)
	}
	return r
}

// referrer has all but the kind and the way. The class may be nil.
func (w wording) referrer(class *heap.Class, found *sightings) Referrer {
	r := Referrer{Strength: GripStrong, References: found.references, Objects: found.objects}
	for _, at := range found.lowest {
		r.Examples = append(r.Examples, Example{Address: at.holder})
	}
	if class == nil {
		return r
	}
	r.Class, r.SourceClass = class.Name, class.SourceName()
	if w.namesakes[class.Name] > 1 {
		loader, _ := w.ix.LoaderOf(class)
		r.Loader = classname.DescribeLoader(loader)
	}
	return r
}

// fromLoaders has one Referrer for each class of loader. A loader counts once, though each of its hidden classes has data of its own.
func (w wording) fromLoaders(to target.Address, examples int) (referrers []Referrer) {
	owners := map[target.Address]heap.Handle{}
	for _, tally := range w.ix.Tallies() {
		owners[tally.Class.LoaderData] = tally.Class.Loader
	}
	var loaders []target.Address
	for _, data := range w.ix.Loaders() {
		if !slices.Contains(data.Holds, to) {
			continue
		}
		owner, hasClasses := owners[data.Address]
		loader := w.ix.Behind(owner)
		if !hasClasses {
			if i := slices.IndexFunc(data.Holds, func(a target.Address) bool { return w.ix.At(a).Class.Extends(heap.LoaderClass) }); i >= 0 {
				loader = data.Holds[i]
			}
		}
		loaders = append(loaders, loader)
	}
	slices.Sort(loaders)
	byClass := map[*heap.Class]*sightings{}
	for _, loader := range slices.Compact(loaders) {
		entry(byClass, w.ix.At(loader).Class).add(sighting{holder: loader}, examples)
	}
	for class, found := range byClass {
		r := w.referrer(class, found)
		r.Kind, r.Via = FromLoaderData, viaLoaderData
		referrers = append(referrers, r)
	}
	return referrers
}

func (w wording) fromRoots(to target.Address) (referrers []Referrer) {
	threads, counts := map[target.Address]target.Address{}, map[heap.Root]int64{}
	for _, root := range w.ix.Roots() {
		if root.Kind == heap.RootThread && threads[root.Thread] == 0 {
			threads[root.Thread] = root.Address
		}
		if root.Address == to {
			counts[root]++
		}
	}
	for root, count := range counts {
		thread := threads[root.Thread]
		r := Referrer{
			Kind: FromRoot, Strength: GripStrong, References: count,
			Root: w.root(root.Kind, thread, root.Method).String(), RootKind: root.Kind, Conservative: root.Kind.Conservative(),
		}
		if root.Kind == heap.RootWeak {
			r.Strength = GripWeak
		}
		if root.Name != "" && root.Kind != heap.RootJNIGlobal {
			r.Root += ": " + root.Name
		}
		if thread != 0 {
			r.Examples = []Example{{Address: thread}}
		}
		referrers = append(referrers, r)
	}
	return referrers
}
