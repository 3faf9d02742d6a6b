package classname

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/jsa-tools/jsa/heap"
)

const (
	maxSuggestions = 5
	maxListed      = 20
	// maxCompared bounds the quadratic comparison of two names.
	maxCompared = 100
)

type missError struct {
	name    Name
	classes []*heap.Class
}

func (*missError) Unwrap() error { return heap.ErrNoSuch }

func (e *missError) Error() string {
	message := fmt.Sprintf("no class %s is loaded, and only loaded classes can be seen", e.name)
	if near := e.name.near(e.classes); len(near) > 0 {
		message += ": did you mean " + strings.Join(near, ", ") + "?"
	}
	return message
}

// near returns the names whose last part is within a few typing errors of n's, nearest first.
func (n Name) near(classes []*heap.Class) []string {
	want := lastPart(n.element)
	if len(want) > maxCompared {
		return nil
	}
	best := min(1+len(want)/4, 3)
	var names []string
	for _, c := range classes {
		element, dimensions := splitArray(c.Name)
		have := lastPart(element)
		// An array class is of use as a suggestion for an array, or for a primitive, which has no class.
		if dimensions > max(n.dimensions, 1) || dimensions > n.dimensions && c.Element == heap.Reference ||
			max(len(have)-len(want), len(want)-len(have)) > best {
			continue
		}
		switch distance := levenshtein.ComputeDistance(want, have); {
		case distance < best:
			best, names = distance, append(names[:0], c.SourceName())
		case distance == best:
			names = append(names, c.SourceName())
		}
	}
	slices.Sort(names)
	names = slices.Compact(names)
	distances := make(map[string]int, len(names))
	for _, name := range names {
		distances[name] = levenshtein.ComputeDistance(name[max(len(name)-maxCompared, 0):], n.typed[max(len(n.typed)-maxCompared, 0):])
	}
	slices.SortStableFunc(names, func(a, b string) int { return distances[a] - distances[b] })
	return names[:min(len(names), maxSuggestions)]
}

func lastPart(name string) string {
	return strings.ToLower(name[strings.LastIndexAny(name, ".$/")+1:])
}

type ambiguityError struct {
	name    Name
	classes []*heap.Class
}

func (*ambiguityError) Unwrap() error { return heap.ErrAmbiguous }

func (e *ambiguityError) Error() string {
	names := make([]string, len(e.classes))
	for i, c := range e.classes {
		names[i] = c.SourceName()
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return fmt.Sprintf("%s fits %d classes: %s: give the full name", e.name, len(names), list(names))
}

func list(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}
