package jvmtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// Each runs test as a parallel subtest on each JDK of the set.
func Each(t *testing.T, set Set, test func(t *testing.T, jdk JDK)) {
	t.Helper()
	for _, jdk := range covered(t, atHand(t, set)) {
		runCell(t, "jdk"+jdk.label, func(t *testing.T) { test(t, jdk.JDK) })
	}
}

// EachCollector runs test as a parallel subtest on each JDK of the set, with each of the collectors that it has.
func EachCollector(t *testing.T, set Set, collectors []Collector, test func(t *testing.T, jdk JDK, gc Collector)) {
	t.Helper()
	type pair struct {
		label string
		gc    Collector
	}
	var pairs []pair
	jdks := atHand(t, set)
	for _, jdk := range jdks {
		for _, gc := range collectors {
			if jdk.Has(gc) {
				pairs = append(pairs, pair{jdk.label, gc})
			}
		}
	}
	pairs = covered(t, pairs)
	for _, jdk := range jdks {
		own := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return p.label != jdk.label })
		if len(own) == 0 {
			continue
		}
		runCell(t, "jdk"+jdk.label, func(t *testing.T) {
			for _, p := range own {
				runCell(t, string(p.gc), func(t *testing.T) { test(t, jdk.JDK, p.gc) })
			}
		})
	}
}

// EachRow runs test as a parallel subtest for each row of a test's own table of cells.
func EachRow[R any](t *testing.T, rows []R, test func(t *testing.T, row R)) {
	t.Helper()
	for _, row := range covered(t, rows) {
		runCell(t, strings.Trim(fmt.Sprint(row), "{}"), func(t *testing.T) { test(t, row) })
	}
}

// A member is a JDK with the name that its set has for it.
type member struct {
	JDK
	label string
}

// atHand returns the JDKs of the set that can run. Each of the others gets a subtest that says why not.
func atHand(t *testing.T, set Set) []member {
	t.Helper()
	skipIfShort(t)
	var members []member
	for _, name := range set {
		if jdk, ok := Find(name); ok && selected(name) {
			members = append(members, member{jdk, name})
		} else {
			t.Run("jdk"+name, func(t *testing.T) { require(t, name) })
		}
	}
	return members
}
