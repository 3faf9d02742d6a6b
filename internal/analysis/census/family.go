package census

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Family is the classes of one name and their subtypes. An interface or abstract class stands for its subtypes, and any other for itself.
type Family struct {
	named    []*heap.Class
	subtypes map[*heap.Class]bool
	abstract bool
}

// FamilyOf finds the subtypes of some classes.
func FamilyOf(h *heap.Heap, named []*heap.Class) (Family, error) {
	subtypes, err := h.Subtypes(named)
	return Family{named, subtypes, slices.ContainsFunc(named, (*heap.Class).IsAbstract)}, err
}

// Name returns one of the classes that were named.
func (f Family) Name() *heap.Class { return f.named[0] }

// Means reports whether the objects of a class are those that were asked for.
func (f Family) Means(c *heap.Class) bool {
	return f.abstract && f.subtypes[c] || slices.Contains(f.named, c)
}

// HasSubtype reports whether a class is one of the subtypes.
func (f Family) HasSubtype(c *heap.Class) bool { return f.subtypes[c] }

// Subtypes counts the objects of a family's subtypes.
type Subtypes struct {
	// Included is set if they are among the objects of the result.
	Included         bool  `json:"includes_subtypes"`
	SubtypeInstances int64 `json:"subtype_instances"`
	// Classes has a row for each name with any instances, the most first.
	Classes []Subtype `json:"subtypes"`
	// ClassesLeftOut is how many rows were cut from Classes.
	ClassesLeftOut int `json:"subtypes_left_out"`
}

// Subtype is the objects of the classes of one name.
type Subtype struct {
	Name       string      `json:"name"`
	SourceName string      `json:"-"`
	Instances  int64       `json:"instances"`
	Bytes      target.Size `json:"bytes"`
}

// Count sums the tallies of the subtypes, and keeps the top rows, or all if top is 0.
func (f Family) Count(tallies []heap.Tally, top int) Subtypes {
	s, rows := Subtypes{Included: f.abstract}, map[string]int{}
	for _, tally := range tallies {
		if tally.Instances == 0 || !f.subtypes[tally.Class] {
			continue
		}
		i, known := rows[tally.Class.Name]
		if !known {
			i, rows[tally.Class.Name] = len(s.Classes), len(s.Classes)
			s.Classes = append(s.Classes, Subtype{Name: tally.Class.Name, SourceName: tally.Class.SourceName()})
		}
		s.Classes[i].Instances += tally.Instances
		s.Classes[i].Bytes += tally.Bytes
		s.SubtypeInstances += tally.Instances
	}
	slices.SortFunc(s.Classes, func(a, b Subtype) int {
		return cmp.Or(cmp.Compare(b.Instances, a.Instances), cmp.Compare(a.Name, b.Name))
	})
	if top > 0 && len(s.Classes) > top {
		s.Classes, s.ClassesLeftOut = s.Classes[:top], len(s.Classes)-top
	}
	return s
}
