package render

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Inspection is the result of `jsa inspect`.
type Inspection struct{ root *inspect.Value }

// NewInspection wraps a value for JSON and for Inspect.
func NewInspection(v *inspect.Value) Inspection { return Inspection{v} }

// writeMembers writes the tree value by value, as there may be millions.
func (i Inspection) writeMembers(out *bufio.Writer) error {
	w := valueWriter{out: out}
	w.key(jsonIndent, "result")
	w.value(i.root, jsonIndent)
	return w.err
}

// valueWriter keeps its first error in encoding. Those in writing are kept by out.
type valueWriter struct {
	out *bufio.Writer
	err error
}

func (w *valueWriter) write(texts ...string) {
	for _, text := range texts {
		_, _ = w.out.WriteString(text)
	}
}

func (w *valueWriter) key(indent, name string) { w.write("\n", indent, `"`, name, `": `) }

func (w *valueWriter) value(v *inspect.Value, indent string) {
	head, _, err := encodeWithoutLists(reflect.ValueOf(new(valueToJSON(v))), indent)
	w.err = cmp.Or(w.err, err)
	w.write(strings.TrimSuffix(string(head), "\n"+indent+"}"))
	inner := indent + jsonIndent
	if v.Fields != nil {
		w.list(inner, "fields", len(v.Fields), func(i int, indent string) { w.value(v.Fields[i], indent) })
	}
	if v.Elements != nil {
		w.list(inner, "elements", len(v.Elements), func(i int, indent string) { w.value(v.Elements[i], indent) })
	}
	if v.Scalars != nil {
		w.list(inner, "elements", len(v.Scalars), func(i int, _ string) {
			w.write(`{"type": "`, v.Scalars[i].Type.String(), `", "kind": "`, string(inspect.Primitive), `", "value": `, string(scalarToJSON(v.Scalars[i])), "}")
		})
	}
	if v.Entries != nil {
		w.list(inner, "entries", len(v.Entries), func(i int, indent string) { w.entry(v.Entries[i], indent) })
	}
	w.write("\n", indent, "}")
}

func (w *valueWriter) entry(e inspect.Entry, indent string) {
	inner := indent + jsonIndent
	w.write("{")
	w.key(inner, "key")
	w.value(e.Key, inner)
	w.write(",")
	w.key(inner, "value")
	w.value(e.Value, inner)
	w.write("\n", indent, "}")
}

// list adds a member to an object that has some already.
func (w *valueWriter) list(indent, name string, n int, item func(i int, indent string)) {
	w.write(",")
	w.key(indent, name)
	w.write("[")
	inner, separator := indent+jsonIndent, "\n"
	for i := range n {
		w.write(separator, inner)
		item(i, inner)
		separator = ",\n"
	}
	if n > 0 {
		w.write("\n", indent)
	}
	w.write("]")
}

// valueJSON is a value without its fields, elements and entries.
type valueJSON struct {
	Name       string       `json:"name,omitzero"`
	DeclaredIn string       `json:"declared_in,omitzero"`
	Injected   bool         `json:"injected,omitzero"`
	Type       string       `json:"type"`
	Kind       inspect.Kind `json:"kind"`
	// Value is the address, for an object that has no simpler value.
	Value   any            `json:"value"`
	Address target.Address `json:"address,omitzero"`
	Size    target.Size    `json:"size,omitzero"`
	Flat    bool           `json:"flat,omitzero"`
	Mark    *markJSON      `json:"mark,omitzero"`
	Length  *int           `json:"length,omitzero"`
	AtLeast bool           `json:"length_is_lower_bound,omitzero"`
	Cut     inspect.Cut    `json:"cut,omitzero"`
	Doubt   string         `json:"doubt,omitzero"`
}

type markJSON struct {
	Word string            `json:"word"`
	Lock hotspot.LockState `json:"lock"`
	Age  int               `json:"age"`
	Hash uint32            `json:"hash"`
}

func valueToJSON(v *inspect.Value) valueJSON {
	j := valueJSON{
		Name: v.Name, DeclaredIn: v.DeclaredIn, Injected: v.Injected, Type: v.Type, Kind: v.Kind,
		Address: v.Address, Size: v.Size, Flat: v.Flat, AtLeast: v.AtLeast, Cut: v.Cut, Doubt: v.Doubt,
	}
	switch v.Kind {
	case inspect.Null:
	case inspect.Primitive, inspect.Box:
		j.Value = scalarToJSON(v.Scalar)
	case inspect.Enum, inspect.Mirror:
		j.Value = v.Text
	case inspect.String:
		j.Value, j.Length = v.Text, &v.Length
	case inspect.Object, inspect.Statics:
		j.Value = v.Address
	default:
		j.Value, j.Length = v.Address, &v.Length
	}
	if m := v.Mark; m != nil {
		j.Mark = &markJSON{markWordText(m), m.Lock, m.Age, m.Hash}
	}
	return j
}

func markWordText(m *hotspot.Mark) string { return fmt.Sprintf("0x%016x", m.Word) }

func scalarToJSON(v heap.Value) json.RawMessage {
	text := scalarText(v)
	switch v.Type {
	case hotspot.Char:
		// An escape can hold half of a surrogate pair too.
		if !strconv.IsPrint(rune(v.Int())) {
			return fmt.Appendf(nil, `"\u%04x"`, v.Int())
		}
		text = strconv.Quote(string(rune(v.Int())))
	case hotspot.Long:
		text = strconv.Quote(text)
	case hotspot.Float, hotspot.Double:
		if math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) {
			text = strconv.Quote(text)
		}
	}
	return json.RawMessage(text)
}

// scalarText writes a primitive much as Java source does.
func scalarText(v heap.Value) string {
	switch v.Type {
	case hotspot.Boolean:
		return strconv.FormatBool(v.Int() != 0)
	case hotspot.Char:
		if !strconv.IsPrint(rune(v.Int())) {
			return fmt.Sprintf(`'\u%04x'`, v.Int())
		}
		return strconv.QuoteRune(rune(v.Int()))
	case hotspot.Float:
		return floatText(v.Float(), 32)
	case hotspot.Double:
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
