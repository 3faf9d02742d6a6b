// Package stackfile adds up stacks, and writes them for pprof or as the folded text of flame graph tools.
package stackfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/pprof/profile"
)

// Frame is one call. File and Line may be left out.
type Frame struct {
	Function, File string
	Line           int
	Kind           Kind
}

// Kind says what a frame stands for.
type Kind uint8

// The kinds.
const (
	// Mark is no call, but a remark in brackets, such as "[truncated]".
	Mark Kind = iota
	Java
	Native
	// Stub is code that the JVM has generated for no method.
	Stub
	// Allocated is the class of the objects that a stack has allocated.
	Allocated
)

// Measure is something that is counted for each stack, such as {"samples", "count"} or {"alloc_space", "bytes"}.
type Measure struct{ Name, Unit string }

// Profile is a set of stacks, each with a value for every measure.
type Profile struct {
	Start    time.Time
	Duration time.Duration
	// Release is the JVM's version, and Program its main class or jar. Either may be unknown.
	Release, Program string

	measures []Measure
	frames   []Frame
	numbers  map[Frame]int
	stacks   []*stack
	byKey    map[string]*stack
}

type stack struct {
	thread string
	frames []int
	values []int64
}

// New returns an empty profile. Folded text and Top use the first measure.
func New(measures ...Measure) *Profile {
	return &Profile{measures: measures, numbers: map[Frame]int{}, byKey: map[string]*stack{}}
}

// NoThread is shown for the thread of a stack that has none.
const NoThread = "unknown thread"

// Add counts a stack, given innermost first, with one value for each measure. The thread's name may be empty.
func (p *Profile) Add(thread string, frames []Frame, values ...int64) {
	numbers, key := make([]int, len(frames)), binary.AppendUvarint(nil, uint64(len(frames)))
	for i, f := range frames {
		n, known := p.numbers[f]
		if !known {
			n = len(p.frames)
			p.numbers[f], p.frames = n, append(p.frames, f)
		}
		numbers[i], key = n, binary.AppendUvarint(key, uint64(n))
	}
	s := p.byKey[string(key)+thread]
	if s == nil {
		s = &stack{thread, numbers, make([]int64, len(p.measures))}
		p.byKey[string(key)+thread], p.stacks = s, append(p.stacks, s)
	}
	for i, value := range values {
		s.values[i] += value
	}
}

// Function is what was counted in a function itself, and in it together with all that it called.
type Function struct {
	Name  string `json:"name"`
	Self  int64  `json:"self"`
	Total int64  `json:"total"`
}

// Top lists the functions, those with the most of their own first.
func (p *Profile) Top() []Function { return p.TopOf(func(Frame) bool { return true }) }

// TopOf is Top as if the stacks had only the frames that are kept.
func (p *Profile) TopOf(keep func(Frame) bool) []Function {
	byName := map[string]Function{}
	for _, s := range p.stacks {
		seen := map[string]bool{}
		for _, n := range s.frames {
			if name := p.frames[n].Function; !seen[name] && keep(p.frames[n]) {
				f := byName[name]
				if f.Name, f.Total, seen[name] = name, f.Total+s.values[0], true; len(seen) == 1 {
					f.Self += s.values[0]
				}
				byName[name] = f
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name))
	})
}

// Format is a kind of file. It serves as the value of a flag; empty means that the file's name decides.
type Format string

// The formats.
const (
	Pprof  Format = "pprof"
	Folded Format = "folded"
	// HTML is a page that is made from Tree. Write does not know it.
	HTML Format = "html"
)

// Set takes a format as it is typed.
func (f *Format) Set(typed string) error {
	switch strings.ToLower(strings.TrimSpace(typed)) {
	case "pprof":
		*f = Pprof
	case "folded", "collapsed":
		*f = Folded
	case "html", "htm":
		*f = HTML
	default:
		return fmt.Errorf("want %s, %s or %s", HTML, Pprof, Folded)
	}
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the value in the help text.
func (*Format) Type() string { return "format" }

// For returns the format, or if none was chosen the one that a file's name suggests.
func (f Format) For(name string) Format {
	switch path.Ext(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), ".gz")) {
	case ".folded", ".collapsed", ".txt":
		return cmp.Or(f, Folded)
	case ".html", ".htm":
		return cmp.Or(f, HTML)
	}
	return cmp.Or(f, Pprof)
}

// Options says how a profile is written.
type Options struct {
	Format Format
	// ByThread starts each folded stack with its thread, in brackets. The other formats always keep threads apart.
	ByThread bool
}

// Write writes the profile, uncompressed: pprof reads it so as well.
func (p *Profile) Write(w io.Writer, options Options) error {
	if options.Format == Folded {
		return p.writeFolded(w, options.ByThread)
	}
	return p.writePprof(w)
}

func (p *Profile) writeFolded(w io.Writer, byThread bool) error {
	// The format has no escapes, and a name from the target must not start a frame or a line.
	plain := func(r rune) rune {
		if r == ';' || !unicode.IsPrint(r) {
			return '_'
		}
		return r
	}
	counts := map[string]int64{}
	for _, s := range p.stacks {
		var names []string
		if byThread {
			names = append(names, "["+strings.Map(plain, cmp.Or(s.thread, NoThread))+"]")
		}
		for _, n := range slices.Backward(s.frames) {
			names = append(names, strings.Map(plain, p.frames[n].Function))
		}
		counts[strings.Join(names, ";")] += s.values[0]
	}
	for _, line := range slices.Sorted(maps.Keys(counts)) {
		if _, err := fmt.Fprintln(w, line, counts[line]); err != nil {
			return err
		}
	}
	return nil
}

func (p *Profile) writePprof(w io.Writer) error {
	// The mapping tells pprof that there is no binary to look for.
	named := &profile.Mapping{ID: 1, HasFunctions: true, HasFilenames: true, HasLineNumbers: true}
	out := &profile.Profile{DurationNanos: int64(p.Duration), Mapping: []*profile.Mapping{named}}
	if !p.Start.IsZero() {
		out.TimeNanos = p.Start.UnixNano()
	}
	for _, m := range p.measures {
		out.SampleType = append(out.SampleType, &profile.ValueType{Type: m.Name, Unit: m.Unit})
	}
	functions := map[Frame]*profile.Function{}
	for i, f := range p.frames {
		key := Frame{Function: f.Function, File: f.File}
		if functions[key] == nil {
			functions[key] = &profile.Function{ID: uint64(len(functions) + 1), Name: f.Function, Filename: f.File}
			out.Function = append(out.Function, functions[key])
		}
		out.Location = append(out.Location, &profile.Location{ID: uint64(i + 1), Mapping: named, Line: []profile.Line{{Function: functions[key], Line: int64(max(f.Line, 0))}}})
	}
	for _, s := range p.stacks {
		sample := &profile.Sample{Value: s.values}
		if s.thread != "" {
			sample.Label = map[string][]string{"thread": {s.thread}}
		}
		for _, n := range s.frames {
			sample.Location = append(sample.Location, out.Location[n])
		}
		out.Sample = append(out.Sample, sample)
	}
	return out.WriteUncompressed(w)
}
