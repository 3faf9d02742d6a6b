package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/layout"
	"github.com/jsa-tools/jsa/target"
)

// Layout writes a table for each class, in the manner of JOL's "internals".
func Layout(p *Page, result layout.Result) {
	if as := result.As; as != nil {
		p.Linef("Predicted for %s%s", as.Flags, modeRemark(*as))
	}
	for i, c := range result.Classes {
		if i > 0 {
			p.Linef("")
		}
		classLayout(p, c)
	}
}

func classLayout(p *Page, c layout.Class) {
	name, loader := c.Name, c.Loader
	if c.Array != nil {
		name = c.Array.ElementType + "[]"
	}
	if c.LoaderAddress != 0 {
		loader += "@" + c.LoaderAddress.String()
	}
	switch {
	case c.Static && len(c.Fields) == 0:
		p.Linef("%s declares no static fields (loader %s)", name, loader)
		return
	case c.Static:
		p.Linef("%s static fields, at their offsets in its Class object (loader %s):", name, loader)
	default:
		p.Linef("%s object internals (loader %s):", name, loader)
	}
	rows := [][]string{{"OFF", "SZ", "TYPE", "DESCRIPTION"}}
	for _, s := range slotsOf(c) {
		rows = append(rows, []string{fmt.Sprint(s.offset), fmt.Sprint(s.size), s.typ, s.description})
	}
	p.Table([]Align{Right, Right, Right, Left}, rows)
	if c.Static {
		return
	}
	p.Linef("Instance size: %d bytes%s", c.InstanceSize, sizeRemark(c))
	if c.PresentSize != 0 {
		p.Linef("Present size: %d bytes", c.PresentSize)
	}
	p.Linef("Space losses: %d bytes internal + %d bytes external = %d bytes total", c.InternalLoss, c.ExternalLoss, c.InternalLoss+c.ExternalLoss)
}

type slot struct {
	offset, size     target.Size
	typ, description string
}

var gapDescriptions = map[layout.Cause]string{
	layout.FieldAlignment:  "(alignment/padding gap)",
	layout.ObjectAlignment: "(object alignment gap)",
	layout.Contended:       "(@Contended padding)",
}

func slotsOf(c layout.Class) (slots []slot) {
	switch {
	case c.Static:
	case c.MarkSize == c.HeaderSize:
		slots = []slot{{0, c.MarkSize, "", "(object header: mark and class)"}}
	default:
		slots = []slot{{0, c.MarkSize, "", "(object header: mark)"}, {c.MarkSize, c.HeaderSize - c.MarkSize, "", "(object header: class)"}}
	}
	if a := c.Array; a != nil {
		slots = append(slots, slot{a.LengthOffset, heap.ArrayLengthSize, "", "(array length)"})
		slots = append(slots, withFlat(slot{a.Base, 0, a.ElementType, "<elements>"}, "", a.Flat)...)
	}
	slots = append(slots, fieldSlots(c.Fields, "")...)
	for _, gap := range c.Gaps {
		slots = append(slots, slot{gap.Offset, gap.Size, "", gapDescriptions[gap.Cause]})
	}
	slices.SortStableFunc(slots, func(a, b slot) int { return cmp.Compare(a.offset, b.offset) })
	return slots
}

func fieldSlots(fields []layout.Field, indent string) (slots []slot) {
	for _, f := range fields {
		description := indent + f.DeclaredIn[strings.LastIndexByte(f.DeclaredIn, '.')+1:] + "." + f.Name
		if f.Injected {
			description += " (injected)"
		}
		slots = append(slots, withFlat(slot{f.Offset, f.Size, f.Type, description}, indent, f.Flat)...)
	}
	return slots
}

// withFlat follows a slot with the parts of the value that lies in it, if there is one.
func withFlat(s slot, indent string, flat *layout.Flat) []slot {
	if flat == nil {
		return []slot{s}
	}
	s.description, indent = s.description+" (flat)", indent+"  "
	slots := append([]slot{s}, fieldSlots(flat.Fields, indent)...)
	if flat.NullMarker != 0 {
		slots = append(slots, slot{flat.NullMarker, 1, "", indent + "(null marker)"})
	}
	return slots
}

func sizeRemark(c layout.Class) string {
	switch {
	case c.Array != nil:
		return fmt.Sprintf(" when empty; each element takes %d", c.Array.ElementSize)
	case c.Value:
		return " (a value class: where it lies flat in a field or an array, it has no header)"
	case c.VariableSize:
		return ", and a part that varies from object to object"
	case c.Kind == layout.Interface:
		return " (an interface has no instances)"
	case c.Kind == layout.Abstract:
		return " (abstract: only subclasses have instances)"
	}
	return ""
}
