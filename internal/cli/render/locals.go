package render

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
)

// localsIndent reaches past the tab before a frame.
const localsIndent = "            "

// locals gives a line to each value, and one to all that are unavailable for the same reason.
func (d threadDump) locals(values []*inspect.Value) {
	if !d.WithLocals {
		return
	}
	var reasons []string
	names := map[string][]string{}
	for _, v := range values {
		if v.Kind != inspect.Unavailable {
			// Nearly every object has more to it, which needs no word on each line.
			if v.Cut == inspect.CutDepth {
				v = new(*v)
				v.Cut = ""
			}
			valueLine(d.Page, localsIndent, v.Name+" = ", v)
			continue
		}
		if names[v.Text] = append(names[v.Text], v.Name); !slices.Contains(reasons, v.Text) {
			reasons = append(reasons, v.Text)
		}
	}
	for _, reason := range reasons {
		d.Linef("%s(unavailable, %s: %s)", localsIndent, reason, strings.Join(names[reason], ", "))
	}
}

func replacedSummary(v *inspect.Value) string {
	name := heap.SourceName(v.Type)
	if v.Kind == inspect.Array {
		name = strings.Replace(name, "[]", fmt.Sprintf("[%d]", v.Length), 1)
	}
	if v.Cut != "" {
		return name + " (scalar-replaced, as above)"
	}
	return name + " (scalar-replaced)"
}

// withValues writes a value inside another result as inspect does.
func withValues() json.Options {
	var text bytes.Buffer
	out := bufio.NewWriter(&text)
	return json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, v *inspect.Value) error {
		text.Reset()
		w := &treeWriter{out: out}
		w.value(v)
		return cmp.Or(w.err, out.Flush(), enc.WriteValue(text.Bytes()))
	}))
}
