package holders

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// A descent goes down from a holder for as long as one object, and then the objects of one class, hold most of it.
// Of the groups on its way it keeps those that a developer would know. It tells the others by their shape, so any library's will do.

const (
	maxDescent = 24
	// maxPiles is how many groups of many objects are kept.
	maxPiles = 3
	// A descent that has found a pile looks at no more objects than this part of the heap, or than leastBudget.
	budgetShare, leastBudget = 16, 1 << 20
)

// descend returns the one object that has nearly all of a holder, if that is not the holder itself, and then what piles up in it.
func (l levels) descend(ctx context.Context, top group) ([]group, error) {
	way, how := []group{top}, cut{further: true, byClass: true}
	for at := top; at.holds && len(way) < maxDescent; at = way[len(way)-1] {
		long := l.chainClass(at.biggest)
		if how.chain = long; at.count > 1 {
			how.chain = l.ObjectOf(at.biggest).Class
		}
		if at.count > maxSegments || long != nil {
			how.budget = max(leastBudget, l.Len()/budgetShare)
		}
		// Where the budget is all but sure to run out, it is not spent.
		if how.budget > 0 && (at.count > how.budget || long != nil && l.Tallies()[long.Number()].Instances > how.budget) {
			break
		}
		groups, links, err := l.below(ctx, at, how)
		if errors.Is(err, errBudget) {
			break
		} else if err != nil {
			return nil, err
		}
		if at.count == 1 && links.count > 0 {
			// The first of a chain is both what a field holds and one of a pile.
			way = append(way, at)
		}
		// The nodes behind the first of a bucket are as many more entries.
		at.count += links.count
		way[len(way)-1] = at
		if len(groups) == 0 || groups[0].bytes < at.bytes/2 {
			break
		}
		next := groups[0]
		if at.count == 1 && next.most >= at.bytes/4*3 {
			next = l.single(next.biggest)
		} else if next.count == 1 {
			break
		}
		way = append(way, next)
	}
	return l.landmarks(way), nil
}

// landmarks picks from a way down, which starts with single objects.
func (l levels) landmarks(way []group) []group {
	singles := 1
	for singles < len(way) && way[singles].count == 1 {
		singles++
	}
	var piles []group
	hasParts := false
	for i := singles; i < len(way); i++ {
		if class := l.ObjectOf(way[i].biggest).Class; !l.isPlumbing(way[i:]) {
			piles = append(piles, way[i])
		} else if l.roles.of(class) == plainRole {
			hasParts = true
		}
	}
	piles = piles[:min(len(piles), maxPiles)]
	if container := l.container(way[:singles], hasParts); container > 0 {
		return slices.Insert(piles, 0, way[container])
	}
	return piles
}

// maxSegments is the most parts into which a table is likely to be split.
const maxSegments = 256

// isPlumbing reports whether the first group of a way is only a means to hold those after it.
func (l levels) isPlumbing(way []group) bool {
	if len(way) < 2 {
		return false
	}
	class, next := l.ObjectOf(way[0].biggest).Class, l.ObjectOf(way[1].biggest).Class
	const entriesPerSegment = 16
	switch {
	case class.IsArray(), l.roles.of(class) == collectionRole, l.roles.of(class) == wrapperRole:
		return true
	case !strings.Contains(class.Name, "$") && packageOf(class) != "java.util.concurrent.atomic":
		// A library's parts are nested in it.
		return false
	case fieldCount(class) == 1:
		return next.Element == 0 || next.Element == heap.Reference
	}
	return way[0].count <= maxSegments && slices.ContainsFunc(way, func(g group) bool { return g.count >= entriesPerSegment*way[0].count })
}

// container returns which of some objects, each in the one before, stands for the last: where a library's facade or table begins.
func (l levels) container(singles []group, hasParts bool) int {
	classOf := func(i int) *heap.Class { return l.ObjectOf(singles[i].biggest).Class }
	i := len(singles) - 1
	if i > 0 && hasParts && classOf(i).IsArray() {
		i--
	}
	const facadeFields = 4
	for i > 0 && !classOf(i).IsArray() && packageOf(classOf(i-1)) == packageOf(classOf(i)) && fieldCount(classOf(i-1)) <= facadeFields {
		i--
	}
	return i
}

func packageOf(class *heap.Class) string {
	return class.Name[:max(strings.LastIndexByte(class.Name, '.'), 0)]
}

func fieldCount(class *heap.Class) int {
	fields, _ := class.InstanceFields()
	return len(fields)
}
