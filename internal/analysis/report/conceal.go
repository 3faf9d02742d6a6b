package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
)

// Disclosure says how much of what may be secret a report holds. The names of classes, fields and methods are in all.
type Disclosure int

const (
	// Usual leaves out the heap's values, and all arguments but the sizes and switches among the JVM's -X options.
	Usual Disclosure = iota
	// WithValues leaves out nothing.
	WithValues
	// Redacted is Usual without the names of threads, loaders and the host.
	Redacted
)

// HoldsValues reports whether the report has the heap's values and the command line.
func (d Disclosure) HoldsValues() bool { return d == WithValues }

// IsRedacted reports whether names are left out too.
func (d Disclosure) IsRedacted() bool { return d == Redacted }

const hidden = "…"

// conceal removes what the report's Disclosure does not allow.
func (r *Report) conceal() {
	if r.Disclosure.HoldsValues() {
		return
	}
	r.Info.Command, r.Info.Arguments = "", harmlessOptions(r.Info.Arguments)
	for _, groups := range [][]waste.Group{r.Waste.Strings.Groups, r.Waste.Arrays.Groups, r.Waste.Boxes.Groups} {
		for i := range groups {
			groups[i].Value = ""
		}
	}
	// The slice is shared with what the terminal is told.
	r.Outcome.Warnings = slices.Clone(r.Outcome.Warnings)
	for i, warning := range r.Outcome.Warnings {
		r.Outcome.Warnings[i] = r.concealIn(warning)
	}
	for _, t := range r.Threads.Threads {
		for ; t != nil; t = t.Mounted {
			t.Unreadable = r.concealIn(t.Unreadable)
		}
	}
	r.concealMemory()
	r.concealHolders(r.Holders.Holders)
	r.concealSuspects(r.Suspects.Suspects)
	r.concealSuspects(r.Suspects.Excused)
	if r.Disclosure.IsRedacted() {
		r.Host, r.Suspects.OutOfMemory = "", nil
		r.Threads.Anonymize()
		if r.Holders.OutOfMemory != nil {
			r.Holders.OutOfMemory.Thread, r.Info.Dump.OutOfMemory = hidden, nil
		}
	}
}

var (
	// An option is shown whole only in a form that cannot hold free text, such as a command, a path or a password.
	wholeOption = regexp.MustCompile(`^-X(X:[+-]\w+|X:\w+=-?(0x[[:xdigit:]]+|[\d.]+)[kKmMgGtT]?|[a-z]+(\d+[kKmMgGtT]?)?` +
		`|(share|verify|check):[a-z]+|X:(NativeMemoryTracking|ShenandoahGCMode|ShenandoahGCHeuristics)=[a-z]+)$`)
	optionName = regexp.MustCompile(`^-X(X:\w+[=:]?|[a-z]+(/[ap])?[=:]?)`)
)

// harmlessOptions keeps the -X options, and of those that take text only the names.
func harmlessOptions(options []string) (kept []string) {
	for _, option := range options {
		if wholeOption.MatchString(option) {
			kept = append(kept, option)
		} else if name := optionName.FindString(option); name != "" {
			kept = append(kept, name+hidden)
		}
	}
	return kept
}

// A name from the target may hold any character, and a directory a space, so the matches are greedy.
var (
	directories = regexp.MustCompile(`(?s)(^|[\s"(=])/.*/`)
	quotedName  = regexp.MustCompile(`(?s)".*"`)
)

// concealIn cleans a warning. Those quote the names of threads, and name files, whose directories come from arguments.
func (r *Report) concealIn(warning string) string {
	if r.Disclosure.IsRedacted() {
		warning = quotedName.ReplaceAllString(warning, `"`+hidden+`"`)
		if r.Host != "" {
			warning = strings.ReplaceAll(warning, r.Host, hidden)
		}
	}
	return directories.ReplaceAllString(warning, "${1}"+hidden+"/")
}

// concealName is for every path of the page, those of the suspects too. The keys of maps in it are values.
func (r *Report) concealName(name *holders.Name) {
	if *name = name.WithoutValues(); r.Disclosure.IsRedacted() {
		*name = name.Redacted()
	}
}

func (r *Report) concealHolders(level []holders.Holder) {
	for i := range level {
		level[i].Step = level[i].Path.HideKeys(level[i].Step)
		r.concealName(&level[i].Name)
		r.concealHolders(level[i].Holders)
		r.concealHolders(level[i].Mostly)
	}
}

func (r *Report) concealSuspects(list []suspects.Suspect) {
	for i := range list {
		if r.concealName(&list[i].Name); r.Disclosure.IsRedacted() {
			list[i].Pool = hidden
		}
	}
}
