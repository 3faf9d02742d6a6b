package render

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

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
	// Either lines or page is written to.
	lines        *bufio.Writer
	page, stderr *Page
	warned       []string
	err          error
}

// NewTrace returns a writer of events and of the summary. That the trace has begun goes to stderr, unless it is JSON.
func NewTrace(stdout, stderr io.Writer, options TraceOptions) *Trace {
	return &Trace{options: options, lines: bufio.NewWriter(stdout), page: NewPage(stdout), stderr: NewPage(stderr)}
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
		t.object(field("event", "ready"), field("host", t.options.Source.Host), field("pid", r.PID), field("time", r.Time), field("source", strings.Join(keys, "+")), field("mechanism", r.Mechanism))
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
		fields := append([]trace.Field{field("event", "summary"), field("host", source.Host), field("pid", source.PID), field("ended_by", end.Reason), field("elapsed", end.Elapsed)}, s.Fields...)
		for _, table := range s.Tables {
			rows, _ := Top(table.Rows, t.options.Top)
			objects := make([]json.RawMessage, len(rows))
			for i, row := range rows {
				objects[i] = t.encode(row)
			}
			fields = append(fields, field(table.Key, objects))
		}
		t.object(append(fields, field("lost", end.Lost), field("complete", report.Complete), field("pause", report.Pause), field("warnings", adviseAll(report.Warnings, source.PID)))...)
		return
	}
	t.page.Linef("")
	t.page.Linef("Traced for %.1f s, ended by %s; %s events lost", end.Elapsed.Seconds(), end.Reason, Thousands(end.Lost))
	t.page.Linef("%s", pairs(s.Fields))
	for _, table := range s.Tables {
		if rows, leftOut := Top(table.Rows, t.options.Top); len(rows) > 0 {
			t.page.Linef("")
			t.table(rows)
			t.page.LeftOut(leftOut, table.Key)
		}
	}
}

func isList(f trace.Field) bool { return reflect.ValueOf(f.Value).Kind() == reflect.Slice }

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
		if list := reflect.ValueOf(f.Value); isList(f) {
			for i := range list.Len() {
				t.page.Linef("\t%v", list.Index(i).Interface())
			}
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
	case nil:
		return "?"
	case time.Duration:
		return fmt.Sprintf("%.3f ms", float64(v)/float64(time.Millisecond))
	case target.Size:
		return Bytes(v)
	}
	return fmt.Sprint(value)
}

func (t *Trace) object(fields ...trace.Field) {
	_, _ = t.lines.Write(append(safeJSON(t.encode(fields)), '\n')) // Flush returns the error
}

func (t *Trace) encode(fields []trace.Field) []byte {
	object := bytes.NewBufferString("{")
	encoder := json.NewEncoder(object)
	encoder.SetEscapeHTML(false)
	for i, f := range fields {
		if d, ok := f.Value.(time.Duration); ok {
			f.Key, f.Value = f.Key+"_ms", float64(d)/float64(time.Millisecond)
		} else if isList(f) && reflect.ValueOf(f.Value).IsNil() {
			f.Value = []string{}
		}
		if i > 0 {
			object.WriteByte(',')
		}
		object.WriteString(`"` + f.Key + `":`)
		t.err = cmp.Or(t.err, encoder.Encode(f.Value))
		object.Truncate(object.Len() - len("\n"))
	}
	return append(object.Bytes(), '}')
}

// TraceErrorJSON is ErrorJSON on one line, as all of a trace's objects are.
func TraceErrorJSON(w io.Writer, code int, failure error, source Source, report attach.Report) error {
	var indented, line bytes.Buffer
	if err := cmp.Or(ErrorJSON(&indented, code, failure, source, report), json.Compact(&line, indented.Bytes())); err != nil {
		return err
	}
	_, err := fmt.Fprintln(w, line.String())
	return err
}
