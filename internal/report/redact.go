package report

import (
	"regexp"

	"github.com/jsa-tools/jsa/internal/holders"
	"github.com/jsa-tools/jsa/internal/waste"
)

// Redact removes the heap's values, the names of threads and loaders, the command line and the host's name.
// The names of classes, fields and methods stay.
func (r *Report) Redact() {
	r.Redacted, r.Host, r.Info.Command, r.Info.Arguments = true, "", "", nil
	for _, groups := range [][]waste.Group{r.Waste.Strings.Groups, r.Waste.Arrays.Groups, r.Waste.Boxes.Groups} {
		for i := range groups {
			groups[i].Value = ""
		}
	}
	redactPaths(r.Holders.Holders)
}

// A path starts with at most one name from the heap. That may hold any character, so the matches are greedy.
var (
	loaderName = regexp.MustCompile(`(?s)^\(.*@0x`)
	threadName = regexp.MustCompile(`(?s)thread ".*"`)
)

func redactPaths(level []holders.Holder) {
	for i := range level {
		h := &level[i]
		h.Path = threadName.ReplaceAllString(loaderName.ReplaceAllString(h.Path, "(loader@0x"), "a thread")
		redactPaths(h.Holders)
	}
}
