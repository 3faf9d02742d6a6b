package holders

import (
	"cmp"
	"regexp"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

var (
	// serialNumber matches what tells apart the classes that are generated from one pattern: proxies, lambdas and other hidden classes.
	serialNumber = regexp.MustCompile(`(?i)(proxy|accessor)\d+|\$\$.*|/.*`)
	// anyNumber may do so too, as in Script12, but not in the name of an anonymous class.
	anyNumber = regexp.MustCompile(`([^$\d])\d+`)
)

// kin lets one class stand for all that differ only in their loaders or serial numbers. When loaders leak,
// each has classes of its own, and would otherwise have a path of its own.
type kin struct {
	class *heap.Class
	// fields and statics are nil unless they lie at other offsets than in that class, as they may in another version of it.
	fields, statics shifts
}

// shifts gives a reference field the offset that stands for its name.
type shifts map[target.Size]target.Size

// kinOf is indexed by class number.
func kinOf(g *heap.Holding) []kin {
	type inLoader struct {
		loader  target.Address
		pattern string
	}
	all, names, alike := make([]kin, len(g.Tallies())), make([]string, len(g.Tallies())), map[inLoader]int{}
	patternOf := func(c *heap.Class) inLoader {
		return inLoader{g.Behind(c.Loader), anyNumber.ReplaceAllString(names[c.Number()], "$1*")}
	}
	for i, tally := range g.Tallies() {
		if all[i].class = tally.Class; !g.Lasts(tally.Class) {
			names[i] = serialNumber.ReplaceAllString(tally.Class.Name, "$1*")
			alike[patternOf(tally.Class)]++
		}
	}
	byName, places := map[string]*heap.Class{}, places{}
	for i, name := range names {
		class := all[i].class
		if name == "" {
			continue
		}
		// Where one loader has Tuple2 and Tuple3, the number is no serial number.
		if p := patternOf(class); alike[p] == 1 {
			name = p.pattern
		}
		first := cmp.Or(byName[name], class)
		if byName[name] = first; first != class {
			all[i] = kin{first, places.shifts(first, class, false), places.shifts(first, class, true)}
		}
	}
	return all
}

// places has an offset for each name of a field among some kin: that in the first class, or else one beyond any object.
type places map[place]target.Size

type place struct {
	first  *heap.Class
	static bool
	name   string
}

func (p places) shifts(first, class *heap.Class, static bool) (moved shifts) {
	const beyond = 1 << 30
	for name, offset := range referenceFields(first, static) {
		p[place{first, static, name}] = offset
	}
	for name, offset := range referenceFields(class, static) {
		at := place{first, static, name}
		if p[at] = cmp.Or(p[at], beyond+target.Size(len(p))); p[at] != offset {
			if moved == nil {
				moved = shifts{}
			}
			moved[offset] = p[at]
		}
	}
	return moved
}

// referenceFields is empty for a class that cannot be read, whose offsets then stand for themselves.
func referenceFields(class *heap.Class, static bool) map[string]target.Size {
	fields, _ := class.InstanceFields()
	if static {
		fields, _ = class.Fields()
	}
	offsets := map[string]target.Size{}
	for _, f := range fields {
		if f.IsStatic() == static && f.Type.Basic() == heap.Reference {
			// A field may hide another.
			for offsets[f.Name] != 0 {
				f.Name += "."
			}
			offsets[f.Name] = f.Offset
		}
	}
	return offsets
}
