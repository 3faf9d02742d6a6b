//go:build !filesonly

package render

import (
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/attach"
)

func TestTraceKeepsTheTargetsTextAsText(t *testing.T) {
	for _, json := range []bool{false, true} {
		var out strings.Builder
		w := NewTrace(&out, &out, TraceOptions{JSON: json})
		fields := []trace.Field{field("name", "a\x1b[2J\nforged\u202e"), field("duration", 1500*time.Microsecond)}
		w.Event(trace.Event{Name: "e", Fields: fields})
		w.Summary(trace.Ending{}, trace.Summary{Tables: []trace.Table{{Key: "rows", Rows: [][]trace.Field{fields}}}}, attach.Report{})
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); strings.ContainsAny(text, "\x1b\u202e") || strings.Contains(text, "\nforged") || strings.Count(text, "forged") != 2 || strings.Count(text, "1.5") != 2 {
			t.Errorf("%q", text)
		}
	}
}

func TestTraceShowsNoTimeThatWasNotMeasured(t *testing.T) {
	summary := trace.Summary{
		Fields: []trace.Field{field("count", 0), field("max", time.Duration(0))},
		Tables: []trace.Table{{Key: "rows", Rows: [][]trace.Field{{field("p50", trace.UnknownTime{})}}}},
	}
	for json, want := range map[bool]string{false: "\ncount=0\n\nP50\n  ?\n", true: `"count":0,"max_ms":0,"rows":[{"p50_ms":null}]`} {
		var out strings.Builder
		w := NewTrace(&out, &out, TraceOptions{JSON: json})
		w.Summary(trace.Ending{}, summary, attach.Report{})
		if err := w.Flush(); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("want %q in %q (%v)", want, out.String(), err)
		}
	}
}
