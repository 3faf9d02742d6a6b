package inspect

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
)

// summarise sets the kind of an object, and the value of those that people think of as values.
func (r *reader) summarise(v *Value, o heap.Object) {
	var err error
	switch name := o.Class.Name; {
	case o.Class.IsArray():
		v.Kind, v.Length = Array, o.Length
	case o.Class.Boxed() != 0:
		v.Kind = Box
		v.Scalar, err = o.Field(heap.ValueField)
	case name == heap.StringClass:
		err = r.text(v, o)
	case name == heap.MirrorClass:
		var class *heap.Class
		if class, err = o.Mirrored(); class != nil {
			v.Kind, v.Text = Mirror, class.Name
		}
	case o.Class.Extends("java.lang.Enum"):
		err = enumName(v, o)
	}
	r.fail(err)
}

// maxHolders ends a chain of holders, which may be a circle.
const maxHolders = 4

// interpret sets the Reading of an object, if it has one, and returns what it holds.
func (r *reader) interpret(v *Value, o heap.Object, holders int) (held heap.Object) {
	if r.left.text <= 0 || r.Raw && v.Kind == Array {
		return held
	}
	limit := min(r.Text, r.left.text, maxString)
	known, err := r.wellknown.Read(o, limit)
	if r.fail(err); known.Kind == wellknown.None || known.Kind == wellknown.Holder && (r.Raw || holders == maxHolders) {
		return held
	}
	v.Reading = &Reading{Kind: known.Kind, Text: known.String()}
	r.left.text -= len(v.Reading.Text)
	if known.Cut && limit < r.Text {
		v.Reading.Cut, r.tree.overBudget = CutBudget, true
	} else if known.Cut {
		v.Reading.Cut = CutLength
	}
	return known.Held
}

// A String whose constructor has not yet run stays a plain object.
func (r *reader) text(v *Value, o heap.Object) (err error) {
	if o.Ref(heap.ValueField).IsNull() {
		return nil
	}
	limit := min(r.Text, r.left.text, maxString)
	v.Kind = String
	v.Text, v.Length, err = o.Text(limit)
	r.left.text -= min(limit, v.Length)
	switch {
	case v.Length <= limit:
	case limit < r.Text:
		r.overBudget(v)
	default:
		v.Cut = CutLength
	}
	return err
}

func enumName(v *Value, o heap.Object) (err error) {
	// An enum often has a field of its own that is called name.
	if name := o.As("java.lang.Enum").Ref("name"); !name.IsNull() {
		v.Kind = Enum
		v.Text, err = name.Name()
	}
	return err
}
