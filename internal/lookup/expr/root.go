package expr

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/target"
)

// maxNameParts bounds the passes over the loaded classes.
const maxNameParts = 32

// root returns where e starts, and how many steps spell the name of its class.
func (e Expr) root(h *heap.Heap, loader string) (Result, int, error) {
	if e.HasAddress {
		find := h.Find
		if e.Proved {
			find = h.At
		}
		o := find(e.Address)
		return Result{Object: o}, 0, o.Err()
	}
	if e.HasThread {
		o := findThread(h, e.Thread)
		return Result{Object: o}, 0, o.Err()
	}
	classes, used, err := e.findClass(h)
	if err != nil {
		return Result{}, 0, err
	}
	class, err := classname.PickOne(h, classes, cmp.Or(e.Loader, loader))
	if err != nil {
		return Result{}, 0, err
	}
	mirror := h.InHandle(class.Mirror)
	if mirror.IsNull() {
		return Result{}, 0, target.Errorf(heap.ErrUnsettled, "%s is still being loaded", class.Name)
	}
	return Result{Class: class, Object: mirror}, used, mirror.Err()
}

// findClass tries ever longer names. As in Java, a field comes before a nested class of its name.
// Where no class has the next step as a field, the longest name that fits is left to explain that.
func (e Expr) findClass(h *heap.Heap) (found []*heap.Class, used int, failure error) {
	loaded, err := h.Classes()
	if err != nil {
		return nil, 0, err
	}
	// A miss is blamed on the name that ends where convention says a class name does.
	blamed := false
	for n := 1; n <= min(len(e.Steps), maxNameParts) && e.Steps[n-1].Field != ""; n++ {
		if n > 1 && e.Steps[n-1].Field == "class" {
			break
		}
		name, err := classname.Parse(Expr{Steps: e.Steps[:n]}.String())
		if err != nil {
			return nil, 0, err
		}
		classes, err := name.Find(loaded)
		switch {
		case err == nil:
			found, used, failure, blamed = classes, n, nil, true
			if n < len(e.Steps) && slices.ContainsFunc(classes, hasStatic(e.Steps[n].Field)) {
				return found, used, nil
			}
		case !errors.Is(err, heap.ErrNoSuch):
			found, failure, blamed = nil, err, true
		case !blamed:
			failure, blamed = err, unicode.IsUpper([]rune(e.Steps[n-1].Field)[0])
		}
	}
	return found, used, failure
}

func hasStatic(name string) func(*heap.Class) bool {
	return func(c *heap.Class) bool {
		f, err := c.Field(name)
		return err == nil && f.IsStatic()
	}
}

func noField(owner *heap.Class, name string, static bool) error {
	var all, listed []string
	for c := owner; c != nil; c = c.Super {
		fields, err := c.Fields()
		if err != nil {
			return err
		}
		for _, f := range fields {
			if all = append(all, f.Name); f.IsStatic() == static {
				listed = append(listed, f.Name)
			}
		}
	}
	return noSuch("%s has no field %s%s", owner.SourceName(), name, Suggest(name, all, listed))
}

// Suggest ends the message about a missing field with those of all that are near its name, or else with some of the listed.
func Suggest(name string, all, listed []string) string {
	const maxListed, maxCompared = 12, 100
	near := slices.DeleteFunc(slices.Clone(all), func(field string) bool {
		return max(len(name), len(field)) > maxCompared ||
			levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(field)) > min((len(name)+1)/3, 3)
	})
	switch {
	case len(near) > 0:
		return "; did you mean " + strings.Join(near[:min(len(near), maxListed)], ", ") + "?"
	case len(listed) > maxListed:
		return "; its fields include " + strings.Join(listed[:maxListed], ", ")
	case len(listed) > 0:
		return "; it has " + strings.Join(listed, ", ")
	}
	return ""
}
