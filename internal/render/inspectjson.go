package render

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/inspect"
	"github.com/jsa-tools/jsa/internal/target"
)

// Inspection is the result of `jsa inspect`.
type Inspection struct {
	Result inspectedJSON `json:"result"`
}

// inspectedJSON writes a whole tree.
type inspectedJSON struct{ root *inspect.Value }

// NewInspection wraps a value for JSON and for Inspect.
func NewInspection(v *inspect.Value) Inspection { return Inspection{inspectedJSON{v}} }

func (i inspectedJSON) MarshalJSON() ([]byte, error) { return json.Marshal(valueToJSON(i.root)) }

type valueJSON struct {
	Name       string       `json:"name,omitzero"`
	DeclaredIn string       `json:"declared_in,omitzero"`
	Injected   bool         `json:"injected,omitzero"`
	Type       string       `json:"type"`
	Kind       inspect.Kind `json:"kind"`
	// Value is the address, for an object that has no simpler value.
	Value    any            `json:"value"`
	Address  target.Address `json:"address,omitzero"`
	Size     target.Size    `json:"size,omitzero"`
	Mark     *markJSON      `json:"mark,omitzero"`
	Length   *int           `json:"length,omitzero"`
	AtLeast  bool           `json:"length_is_lower_bound,omitzero"`
	Cut      inspect.Cut    `json:"cut,omitzero"`
	Doubt    string         `json:"doubt,omitzero"`
	Fields   []valueJSON    `json:"fields,omitzero"`
	Elements []valueJSON    `json:"elements,omitzero"`
	Entries  []entryJSON    `json:"entries,omitzero"`
}

type entryJSON struct {
	Key   valueJSON `json:"key"`
	Value valueJSON `json:"value"`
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
		Address: v.Address, Size: v.Size, AtLeast: v.AtLeast, Cut: v.Cut, Doubt: v.Doubt,
		Fields: valuesToJSON(v.Fields), Elements: valuesToJSON(v.Elements),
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
	if v.Entries != nil {
		j.Entries = make([]entryJSON, len(v.Entries))
	}
	for i, e := range v.Entries {
		j.Entries[i] = entryJSON{valueToJSON(e.Key), valueToJSON(e.Value)}
	}
	return j
}

func valuesToJSON(values []*inspect.Value) []valueJSON {
	if values == nil {
		return nil
	}
	list := make([]valueJSON, len(values))
	for i, v := range values {
		list[i] = valueToJSON(v)
	}
	return list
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
