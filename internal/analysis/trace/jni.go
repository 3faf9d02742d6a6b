package trace

import (
	"regexp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// JNI traces the calls that native code makes to the JNI functions.
type JNI struct {
	// Pattern picks functions by name.
	Pattern string
	calls   counts
}

// Start implements Kind.
func (j *JNI) Start(s *Session) error {
	probes, err := s.probes(providerJNI + ":*-entry")
	if err != nil {
		return target.Errorf(heap.ErrNoSuch, "this libjvm has neither notes nor symbols for the JNI functions")
	}
	function := func(p Probe) string { return strings.TrimSuffix(p.Name, "-entry") }
	want := parsePattern(j.Pattern)
	want.name = strings.TrimSuffix(strings.TrimPrefix(want.name, "jni-"), "-entry")
	if i := slices.IndexFunc(probes, func(p Probe) bool { return want.is(function(p)) }); i >= 0 {
		probes = probes[i : i+1]
	}
	if probes = slices.DeleteFunc(probes, func(p Probe) bool { return !want.fitsName(function(p)) }); len(probes) == 0 {
		return target.Errorf(heap.ErrNoSuch, "no JNI function fits %q: %w", j.Pattern, remedy.ListJNIProbes)
	}
	fastGetter := regexp.MustCompile(`^Get(Boolean|Byte|Char|Short|Int|Long|Float|Double)Field-`)
	for i := range probes {
		if fastGetter.MatchString(probes[i].Name) && s.flagOn("UseFastJNIAccessors") {
			s.warn("GetIntField and the other getters of primitive fields mostly bypass their probes, unless the JVM is started with -XX:-UseFastJNIAccessors")
		}
		// The arguments are not shown, and without them more events fit in the ring.
		for k, at := range probes[i].sites {
			probes[i].sites[k] = site{Point: uprobe.Point{Site: at.Site}}
		}
	}
	j.calls = counts{}
	return s.watch(probes, uprobe.Options{}, func(h Hit) {
		j.calls[function(*h.Probe)]++
		s.emit("jni", h.Event, Field{"function", function(*h.Probe)}, Field{"thread", h.ThreadName()})
	})
}

// Summary implements Kind.
func (j *JNI) Summary(*Session) (Summary, error) { return j.calls.summary("functions"), nil }
