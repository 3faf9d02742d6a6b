package classname

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// fit is how well a class fits a name. Only the best fits count, so that every class can be named.
type fit int

const (
	noFit fit = iota
	// fitsEnd lacks the package, or part of it, or the outer class.
	fitsEnd
	// fitsWhole has other separators, or lacks a hidden class's address.
	fitsWhole
	fitsExactly
)

// Find returns the classes of this name, one for each loader that defines it. It is one quick
// pass over the list, so a caller can afford to try several names in a pause.
//
// A miss is a heap.ErrNoSuch, and several different names are a heap.ErrAmbiguous. These errors
// work out their messages only when asked: return them from the pause unwrapped.
func (n Name) Find(classes []*heap.Class) ([]*heap.Class, error) {
	var found []*heap.Class
	best := fitsEnd
	for _, c := range classes {
		switch f := n.fit(c.Name); {
		case f > best:
			best, found = f, append(found[:0], c)
		case f == best:
			found = append(found, c)
		}
	}
	if len(found) == 0 {
		return nil, &missError{n, classes}
	}
	if slices.ContainsFunc(found, func(c *heap.Class) bool { return c.Name != found[0].Name }) {
		return nil, &ambiguityError{n, found}
	}
	slices.SortFunc(found, func(a, b *heap.Class) int { return cmp.Compare(a.Address, b.Address) })
	return found, nil
}

func (n Name) fit(className string) fit {
	if className == n.typed {
		return fitsExactly
	}
	element, dimensions := splitArray(className)
	switch {
	case dimensions != n.dimensions:
		return noFit
	case element == n.element:
		return fitsExactly
	}
	// In a class's own name a slash can only come before a hidden class's address.
	if withoutAddress, _, hidden := strings.Cut(element, "/"); hidden {
		return max(fitOf(element, n.element), fitOf(withoutAddress, n.element))
	}
	return fitOf(element, n.element)
}

func fitOf(name, typed string) fit {
	start := len(name) - len(typed)
	if start < 0 {
		return noFit
	}
	for i := range len(typed) {
		if a, b := name[start+i], typed[i]; a != b && (!isSeparator(a) || !isSeparator(b)) {
			return noFit
		}
	}
	switch {
	case start == 0:
		return fitsWhole
	case name[start-1] == '.', name[start-1] == '$':
		return fitsEnd
	}
	return noFit
}

// The JVM's logs write a plus before a hidden class's address.
func isSeparator(b byte) bool { return b == '.' || b == '$' || b == '/' || b == '+' }
