package layout

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Flat is a value that lies in a field or an element. Its offsets count from the start of the outermost object.
type Flat struct {
	// NullMarker is the offset of the byte that is 0 for null. A value that cannot be null has none.
	NullMarker target.Size `json:"null_marker_offset,omitzero"`
	Fields     []Field     `json:"fields"`
}

// onlyFlat reports whether the JVM has so far made only flat arrays of a class.
func onlyFlat(array *heap.Class, classes []*heap.Class) bool {
	return len(array.Aliases) == 0 && slices.ContainsFunc(classes, func(c *heap.Class) bool { return c.Flat != nil && c.Super == array })
}

func (c *Class) addFlat(format heap.Format, class *heap.Class, fields []heap.Field) error {
	f := flattener{format: format}
	if class.Flat != nil {
		c.Array.Flat = f.describe(class.Flat, class.ArrayBase)
	}
	if !c.Static {
		f.open(c.Fields, fields)
	}
	return f.err
}

// maxFlatFields bounds a layout in which each of many values holds many more.
const maxFlatFields = 1 << 18

// flattener keeps its first error.
type flattener struct {
	format heap.Format
	count  int
	err    error
}

// open describes the flat ones among the rows that were made of some fields.
func (f *flattener) open(rows []Field, fields []heap.Field) {
	flat := map[target.Size]*heap.Flat{}
	for _, field := range fields {
		flat[field.Offset] = field.Flat
	}
	for i, row := range rows {
		if flat[row.Offset] != nil && f.err == nil {
			rows[i].Flat = f.describe(flat[row.Offset], row.Offset)
		}
	}
}

func (f *flattener) describe(flat *heap.Flat, at target.Size) *Flat {
	var fields []heap.Field
	fields, f.err = flat.Class.InstanceFields()
	if f.count += len(fields); f.count > maxFlatFields {
		f.err = target.Errorf(target.ErrCorrupt, "implausibly many fields in a flat %s", flat.Class.Name)
	}
	for i := range fields {
		fields[i].Offset += at - flat.Payload
	}
	described := &Flat{Fields: placed(f.format, fields, false)}
	if flat.Nullable {
		described.NullMarker = at + flat.NullMarker
	}
	f.open(described.Fields, fields)
	return described
}
