// Package readout reads the plain facts about a JVM: its sizes, flags, properties, counters, classes and tables.
package readout

import (
	"regexp"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Pattern picks names, in any case. With * or ? it has to cover the whole name, and otherwise any part. "" picks all.
type Pattern string

// nameSeparators lets a class be typed with slashes, and a nested one with a dot.
var nameSeparators = strings.NewReplacer("/", ".", "$", ".")

// Matcher returns the test of a name.
func (p Pattern) Matcher() func(name string) bool {
	plain := func(s string) string { return nameSeparators.Replace(strings.ToLower(s)) }
	text := plain(strings.TrimSpace(string(p)))
	if !strings.ContainsAny(text, "*?") {
		return func(name string) bool { return strings.Contains(plain(name), text) }
	}
	// People who think of regular expressions start with ".*".
	if strings.HasPrefix(text, ".*") {
		text = strings.ReplaceAll(text, ".*", "*")
	}
	glob := regexp.MustCompile("(?s)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(text)) + "$")
	return func(name string) bool { return glob.MatchString(plain(name)) }
}

// Check fails if a pattern was given and nothing fitted it.
func (p Pattern) Check(found int, what string) error {
	if p == "" || found > 0 {
		return nil
	}
	return target.Errorf(heap.ErrNoSuch, "no %s fits %q", what, string(p))
}

func pick[V any](p Pattern, all map[string]V, what string) (map[string]V, error) {
	fits, picked := p.Matcher(), map[string]V{}
	for name, value := range all {
		if fits(name) {
			picked[name] = value
		}
	}
	return picked, p.Check(len(picked), what)
}
