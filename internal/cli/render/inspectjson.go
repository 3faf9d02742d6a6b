package render

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
)

// Inspection is the result of `jsa inspect`.
type Inspection struct{ Root *inspect.Value }

// writeInspection lays out the tree by itself, because an array may have millions of primitives and each takes one line.
func writeInspection(out *bufio.Writer, e *envelope[Inspection]) error {
	w := &treeWriter{out: out}
	w.open("{")
	w.key("result").value(e.Result.Root)
	member(w, "complete", e.Complete)
	member(w, "pause_ms", e.PauseMS)
	member(w, "warnings", e.Warnings)
	member(w, "host", e.Host)
	optional(w, "pid", e.PID)
	w.close("}")
	w.write("\n")
	return w.err
}

// treeWriter keeps its first error in encoding. Those in writing are kept by out.
type treeWriter struct {
	out    *bufio.Writer
	indent string
	// filled is set once the innermost open object or list has an item.
	filled bool
	err    error
}

func (w *treeWriter) write(texts ...string) *treeWriter {
	for _, text := range texts {
		_, _ = w.out.WriteString(text)
	}
	return w
}

func (w *treeWriter) open(bracket string) {
	w.write(bracket)
	w.indent, w.filled = w.indent+jsonIndent, false
}

func (w *treeWriter) close(bracket string) {
	if w.indent = w.indent[len(jsonIndent):]; w.filled {
		w.write("\n", w.indent)
	}
	w.write(bracket).filled = true
}

func (w *treeWriter) item() *treeWriter {
	if w.filled {
		w.write(",")
	}
	w.filled = true
	return w.write("\n", w.indent)
}

func (w *treeWriter) key(name string) *treeWriter { return w.item().write(`"`, name, `": `) }

func member[T any](w *treeWriter, name string, value T) {
	w.key(name)
	w.err = cmp.Or(w.err, json.MarshalWrite(safeJSON{w.out}, value, indented, jsontext.WithIndentPrefix(w.indent)))
}

func optional[T comparable](w *treeWriter, name string, value T) {
	if value != *new(T) {
		member(w, name, value)
	}
}

func list[T any](w *treeWriter, name string, items []T, write func(T)) {
	if items == nil {
		return
	}
	w.key(name).open("[")
	for _, item := range items {
		w.item()
		write(item)
	}
	w.close("]")
}

func (w *treeWriter) value(v *inspect.Value) {
	w.open("{")
	optional(w, "name", v.Name)
	optional(w, "slot", v.Slot)
	optional(w, "declared_in", v.DeclaredIn)
	optional(w, "injected", v.Injected)
	member(w, "type", v.Type)
	member(w, "kind", v.Kind)
	switch v.Kind {
	case inspect.Null:
		w.key("value").write("null")
	case inspect.Primitive, inspect.Box:
		w.key("value").write(scalarToJSON(v.Scalar))
	case inspect.Enum, inspect.Mirror, inspect.String:
		member(w, "value", v.Text)
	case inspect.Unavailable:
		member(w, "unavailable", v.Text)
	default:
		optional(w, "value", v.Address)
	}
	if r := v.Reading; r != nil && r.Holds != nil {
		w.key("holds").value(r.Holds)
	} else if r != nil {
		member(w, "text", r.Text)
		optional(w, "text_cut", r.Cut)
	}
	optional(w, "address", v.Address)
	optional(w, "size", v.Size)
	optional(w, "flat", v.Flat)
	optional(w, "scalar_replaced", v.Replaced)
	if m := v.Mark; m != nil {
		member(w, "mark", markJSON{markWordText(m), m.Lock, m.Age, m.Hash})
	}
	if !slices.Contains(withoutLength, v.Kind) {
		member(w, "length", v.Length)
	}
	optional(w, "length_is_lower_bound", v.AtLeast)
	optional(w, "cut", v.Cut)
	optional(w, "doubt", v.Doubt)
	list(w, "fields", v.Fields, w.value)
	list(w, "elements", v.Elements, w.value)
	list(w, "elements", v.Scalars, w.scalar)
	list(w, "entries", v.Entries, w.entry)
	w.close("}")
}

var withoutLength = []inspect.Kind{inspect.Unavailable, inspect.Null, inspect.Primitive, inspect.Box, inspect.Enum, inspect.Mirror, inspect.Object, inspect.Statics}

func (w *treeWriter) scalar(v heap.Value) {
	w.write(`{"type": "`, v.Type.String(), `", "kind": "`, string(inspect.Primitive), `", "value": `, scalarToJSON(v), "}")
}

func (w *treeWriter) entry(e inspect.Entry) {
	w.open("{")
	w.key("key").value(e.Key)
	w.key("value").value(e.Value)
	w.close("}")
}

type markJSON struct {
	Word string         `json:"word"`
	Lock heap.LockState `json:"lock"`
	Age  int            `json:"age"`
	Hash uint32         `json:"hash"`
}

func markWordText(m *heap.Mark) string { return fmt.Sprintf("0x%016x", m.Word) }

func scalarToJSON(v heap.Value) string {
	text := scalarText(v)
	switch v.Type {
	case heap.Char:
		// An escape can hold half of a surrogate pair too.
		if !strconv.IsPrint(rune(v.Int())) {
			return fmt.Sprintf(`"\u%04x"`, v.Int())
		}
		text = strconv.Quote(string(rune(v.Int())))
	case heap.Long:
		text = strconv.Quote(text)
	case heap.Float, heap.Double:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			text = strconv.Quote(text)
		}
	}
	return text
}

// scalarText writes a primitive much as Java source does.
func scalarText(v heap.Value) string {
	switch v.Type {
	case heap.Boolean:
		return strconv.FormatBool(v.Int() != 0)
	case heap.Char:
		if !strconv.IsPrint(rune(v.Int())) {
			return fmt.Sprintf(`'\u%04x'`, v.Int())
		}
		return strconv.QuoteRune(rune(v.Int()))
	case heap.Float:
		return floatText(v.Float(), 32)
	case heap.Double:
		return floatText(v.Float(), 64)
	}
	return strconv.FormatInt(v.Int(), 10)
}

func floatText(f float64, bits int) string {
	switch {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	text := strconv.FormatFloat(f, 'g', -1, bits)
	if !math.IsNaN(f) && !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}
