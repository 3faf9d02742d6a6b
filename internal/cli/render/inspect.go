package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
)

const inspectIndent = "  "

// Inspect writes a value as an indented tree.
func Inspect(p *Page, i Inspection) {
	v := i.Root
	if v.Flat {
		p.Linef("%s", valueSummary(v))
		p.Linef("(%d bytes at %v, flat in its holder)", v.Size, v.Address)
		valueContent(p, inspectIndent, v)
		return
	}
	if v.Address == 0 {
		p.Linef("%s (%s)", valueSummary(v), heap.SourceName(v.Type))
		return
	}
	p.Linef("%s", valueSummary(v))
	if v.Kind != inspect.Statics {
		// The other kinds have their type and address in the line above.
		identity := ""
		if slices.Contains([]inspect.Kind{inspect.Box, inspect.String, inspect.Enum, inspect.Mirror}, v.Kind) || v.Reading != nil && v.Kind == inspect.Object {
			identity = fmt.Sprintf("%s @%v, ", v.Type, v.Address)
		}
		p.Linef("(%s%d bytes%s)", identity, v.Size, markText(v.Mark))
	}
	valueContent(p, inspectIndent, v)
}

// markText is empty for the object of a heap dump, which has no mark.
func markText(m *heap.Mark) string {
	if m == nil {
		return ""
	}
	hash := "no identity hash yet"
	if m.Hash != 0 {
		hash = fmt.Sprintf("identity hash %#x", m.Hash)
	}
	return fmt.Sprintf("; mark %s: %s, age %d, %s", markWordText(m), m.Lock, m.Age, hash)
}

func valueLine(p *Page, indent, label string, v *inspect.Value) {
	p.Linef("%s%s%s", indent, label, valueSummary(v))
	valueContent(p, indent+inspectIndent, v)
}

func valueContent(p *Page, indent string, v *inspect.Value) {
	v = innermost(v)
	for _, f := range v.Fields {
		label := f.Name
		if f.DeclaredIn != "" {
			label += " (" + f.DeclaredIn + ")"
		}
		if f.Injected {
			label += " (injected)"
		}
		valueLine(p, indent, label+" = ", f)
	}
	for i, e := range v.Elements {
		valueLine(p, indent, fmt.Sprintf("[%d] = ", i), e)
	}
	for _, e := range v.Entries {
		if key := innermost(e.Key); len(key.Fields)+len(key.Elements)+len(key.Entries) == 0 {
			valueLine(p, indent, valueSummary(e.Key)+" => ", e.Value)
		} else {
			valueLine(p, indent, "", e.Key)
			valueLine(p, indent, "=> ", e.Value)
		}
	}
	if (v.Elements != nil || v.Entries != nil) && v.Cut != "" {
		p.Linef("%s%s", indent, remainder(v))
	}
}

// innermost returns what a holder stands for, and any other value as it is.
func innermost(v *inspect.Value) *inspect.Value {
	for v.Reading != nil && v.Reading.Holds != nil {
		v = v.Reading.Holds
	}
	return v
}

func remainder(v *inspect.Value) string {
	text := fmt.Sprintf("... %d more", v.Length-len(v.Elements)-len(v.Entries)-len(v.Scalars))
	if v.AtLeast {
		text += " at least"
	}
	return text + cutNotes[v.Cut]
}

var cutNotes = map[inspect.Cut]string{
	inspect.CutDepth:  " (see --depth)",
	inspect.CutCycle:  " (cycle)",
	inspect.CutLength: " (see --top)",
	inspect.CutBudget: " (too much to read)",
}

// Page escapes the control characters.
var stringEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func valueSummary(v *inspect.Value) string {
	if v.Reading != nil {
		return readingLabel(v) + " " + readingText(v.Reading)
	}
	if v.Replaced && v.Kind != inspect.Box {
		return replacedSummary(v)
	}
	var text string
	switch v.Kind {
	case inspect.Unavailable:
		return "unavailable: " + v.Text
	case inspect.Null:
		return "null"
	case inspect.Primitive:
		return scalarText(v.Scalar)
	case inspect.Box:
		return fmt.Sprintf("(%s) %s", strings.TrimPrefix(v.Type, "java.lang."), scalarText(v.Scalar))
	case inspect.Enum:
		return v.Text
	case inspect.Mirror:
		return "class " + v.Text
	case inspect.String:
		if text = quotedText(v.Text); v.Cut != "" {
			text += fmt.Sprintf("... %d chars%s", v.Length, cutNotes[v.Cut])
		}
		return text
	case inspect.Statics:
		text = "static fields of " + heap.SourceName(v.Type)
	case inspect.Object:
		if text = fmt.Sprintf("%s @%v", v.Type, v.Address); v.Flat {
			text = v.Type + " (flat)"
		}
	case inspect.Array:
		text = arrayLabel(v) + primitiveElements(v)
	default:
		relation := "size"
		if v.AtLeast {
			relation = "size at least"
		}
		text = fmt.Sprintf("%s @%v, %s %d", v.Type, v.Address, relation, v.Length)
	}
	if v.Cut != "" && v.Elements == nil && v.Entries == nil && v.Scalars == nil {
		text += " ..." + cutNotes[v.Cut]
	}
	if v.Doubt != "" {
		text += " (inconsistent: " + v.Doubt + ")"
	}
	return text
}

func quotedText(text string) string { return `"` + stringEscapes.Replace(text) + `"` }

func arrayLabel(v *inspect.Value) string {
	return fmt.Sprintf("%s @%v", strings.Replace(heap.SourceName(v.Type), "[]", fmt.Sprintf("[%d]", v.Length), 1), v.Address)
}

func readingLabel(v *inspect.Value) string {
	if v.Kind == inspect.Array {
		return arrayLabel(v)
	}
	return "(" + v.Type[strings.LastIndexByte(v.Type, '.')+1:] + ")"
}

func readingText(r *inspect.Reading) string {
	text := r.Text
	if r.Holds != nil {
		return valueSummary(r.Holds)
	} else if r.Kind == wellknown.Text {
		text = quotedText(text)
	}
	if r.Cut != "" {
		text += "..." + cutNotes[r.Cut]
	}
	return text
}

func primitiveElements(v *inspect.Value) string {
	if v.Scalars == nil {
		return ""
	}
	var text strings.Builder
	separator := " ["
	for _, e := range v.Scalars {
		text.WriteString(separator + scalarText(e))
		separator = ", "
	}
	if v.Cut != "" {
		text.WriteString(separator + remainder(v))
	}
	return text.String() + "]"
}
