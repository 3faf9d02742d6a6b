//go:build !filesonly

package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/target"
)

// TraceOptions says how a trace is written.
type TraceOptions struct {
	Source Source
	JSON   bool
	// SummaryOnly leaves out the events.
	SummaryOnly bool
	// Top is how many rows of each table are shown, or 0 for all.
	Top int
}

// Trace writes a trace as it happens. It implements trace.Output.
type Trace struct {
	options TraceOptions
	// Either lines, through encoder, or page is written to.
	lines        *bufio.Writer
	encoder      *jsontext.Encoder
	page, stderr *Page
	warned       []string
	err          error
}

// NewTrace returns a writer of events and of the summary. That the trace has begun goes to stderr, unless it is JSON.
func NewTrace(stdout, stderr io.Writer, options TraceOptions) *Trace {
	lines := bufio.NewWriter(stdout)
	return &Trace{options: options, lines: lines, encoder: jsontext.NewEncoder(safeJSON{lines}, oneLine), page: NewPage(stdout), stderr: NewPage(stderr)}
}

// Unsaid returns a report without the warnings that were on stderr when the trace began.
func (t *Trace) Unsaid(report attach.Report) attach.Report {
	report.Warnings = slices.DeleteFunc(slices.Clone(report.Warnings), func(w string) bool { return slices.Contains(t.warned, w) })
	return report
}

// Flush writes what is waiting, and returns the first error.
func (t *Trace) Flush() error { return cmp.Or(t.err, t.lines.Flush(), t.page.Flush()) }

func field(key string, value any) trace.Field { return trace.Field{Key: key, Value: value} }

// Ready says that the probes are live, and where they come from.
func (t *Trace) Ready(r trace.Ready) {
	t.warned = slices.Clone(r.Warnings)
	for _, warning := range r.Warnings {
		t.stderr.Linef("jsa: warning: %s", Advise(warning, r.PID))
	}
	var keys, words []string
	for _, source := range r.Sources {
		keys = append(keys, string(source))
		words = append(words, map[trace.Source]string{trace.Notes: "the JVM's probe notes", trace.Symtab: "functions from the symbol table"}[source])
	}
	if t.options.JSON {
		t.object(field("event", "ready"), field("host", t.options.Source.Host), field("pid", r.PID), field("time", r.Time),
			field("source", strings.Join(keys, "+")), field("mechanism", r.Mechanism))
	} else {
		t.stderr.Linef("jsa: tracing process %d through %s; Ctrl-C ends it", r.PID, cmp.Or(strings.Join(words, " and "), "uprobes"))
	}
	_ = t.stderr.Flush() // a closed stderr must not end the trace
}

// Event writes one event.
func (t *Trace) Event(e trace.Event) {
	switch {
	case t.options.SummaryOnly:
	case t.options.JSON:
		t.object(append([]trace.Field{field("event", e.Name), field("time", e.Time), field("tid", e.Thread)}, e.Fields...)...)
	default:
		t.page.Linef("%11.6f %7d  %s  %s", e.Time.Seconds(), e.Thread, e.Name, pairs(e.Fields))
		t.lists(e.Fields)
	}
}

// Summary writes the end of a trace.
func (t *Trace) Summary(end trace.Ending, s trace.Summary, report attach.Report) {
	if t.options.JSON {
		source := t.options.Source
		fields := append([]trace.Field{field("event", "summary"), field("host", source.Host), field("pid", source.PID),
			field("ended_by", end.Reason), field("elapsed", end.Elapsed)}, s.Fields...)
		for _, table := range s.Tables {
			rows, _ := Top(table.Rows, t.options.Top)
			objects := make([]traceObject, len(rows))
			for i, row := range rows {
				objects[i] = row
			}
			fields = append(fields, field(table.Key, objects))
		}
		t.object(append(fields, field("lost", end.Lost), field("complete", report.Complete), field("pause", report.Pause),
			field("warnings", adviseAll(report.Warnings, source.PID)))...)
		return
	}
	t.page.Linef("")
	t.page.Linef("Traced for %.1f s, ended by %s; %s events lost", end.Elapsed.Seconds(), end.Reason, Thousands(end.Lost))
	// Where nothing has happened, its times say nothing.
	t.page.Linef("%s", pairs(slices.DeleteFunc(slices.Clone(s.Fields), func(f trace.Field) bool { return f.Value == time.Duration(0) })))
	for _, table := range s.Tables {
		if rows, leftOut := Top(table.Rows, t.options.Top); len(rows) > 0 {
			t.page.Linef("")
			t.table(rows)
			t.page.LeftOut(leftOut, table.Key)
		}
	}
}

func isList(f trace.Field) bool {
	_, is := f.Value.([]trace.Frame)
	return is
}

func (t *Trace) table(rows [][]trace.Field) {
	if slices.ContainsFunc(rows[0], isList) {
		for _, row := range rows {
			t.page.Linef("%s", pairs(row))
			t.lists(row)
		}
		return
	}
	var columns []Align
	cells := make([][]string, len(rows)+1)
	for _, f := range rows[0] {
		_, isText := f.Value.(string)
		columns, cells[0] = append(columns, Align(!isText)), append(cells[0], strings.ToUpper(f.Key))
	}
	for i, row := range rows {
		for _, f := range row {
			cells[i+1] = append(cells[i+1], traceValue(f.Value))
		}
	}
	t.page.Table(columns, cells)
}

func (t *Trace) lists(fields []trace.Field) {
	for _, f := range fields {
		frames, _ := f.Value.([]trace.Frame)
		for _, frame := range frames {
			t.page.Linef("\t%v", frame)
		}
	}
}

func pairs(fields []trace.Field) string {
	var words []string
	for _, f := range fields {
		if isList(f) {
			continue
		}
		value := traceValue(f.Value)
		// A text must not pass for further pairs.
		if _, isText := f.Value.(string); isText && strings.ContainsAny(value, ` ="`) {
			value = strconv.Quote(value)
		}
		words = append(words, f.Key+"="+value)
	}
	return strings.Join(words, "  ")
}

func traceValue(value any) string {
	switch v := value.(type) {
	case nil, trace.UnknownTime:
		return "?"
	case time.Duration:
		return fmt.Sprintf("%.3f ms", float64(v)/float64(time.Millisecond))
	case target.Size:
		return Bytes(v)
	}
	return fmt.Sprint(value)
}

func (t *Trace) object(fields ...trace.Field) {
	if t.err == nil {
		t.err = json.MarshalEncode(t.encoder, traceObject(fields))
	}
}

// traceObject is a JSON object that keeps the order of its fields.
type traceObject []trace.Field

// MarshalJSONTo implements json.MarshalerTo.
func (o traceObject) MarshalJSONTo(e *jsontext.Encoder) error {
	err := e.WriteToken(jsontext.BeginObject)
	for _, f := range o {
		switch v := f.Value.(type) {
		case time.Duration:
			f = field(f.Key+"_ms", float64(v)/float64(time.Millisecond))
		case trace.UnknownTime:
			f = field(f.Key+"_ms", nil)
		}
		err = cmp.Or(err, e.WriteToken(jsontext.String(f.Key)), json.MarshalEncode(e, f.Value))
	}
	return cmp.Or(err, e.WriteToken(jsontext.EndObject))
}
