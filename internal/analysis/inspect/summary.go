package inspect

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
)

var boxes = map[string]bool{
	"java.lang.Boolean": true, "java.lang.Byte": true, "java.lang.Character": true, "java.lang.Short": true,
	"java.lang.Integer": true, "java.lang.Long": true, "java.lang.Float": true, "java.lang.Double": true,
}

// summarise sets the kind of an object, and the value of those that people think of as values.
func (r *reader) summarise(v *Value, o heap.Object) {
	var err error
	switch name := o.Class.Name; {
	case o.Class.IsArray():
		v.Kind, v.Length = Array, o.Length
	case boxes[name]:
		v.Kind = Box
		v.Scalar, err = o.Field("value")
	case name == "java.lang.String":
		err = r.text(v, o)
	case name == "java.lang.Class":
		var class *hotspot.Class
		if class, err = o.Mirrored(); class != nil {
			v.Kind, v.Text = Mirror, class.Name
		}
	case o.Class.Extends("java.lang.Enum"):
		err = enumName(v, o)
	}
	r.fail(err)
}

// A String whose constructor has not yet run stays a plain object.
func (r *reader) text(v *Value, o heap.Object) (err error) {
	if o.Ref("value").IsNull() {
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
	for o.Class.Name != "java.lang.Enum" {
		o.Class = o.Class.Super
	}
	if name := o.Ref("name"); !name.IsNull() {
		v.Kind = Enum
		v.Text, err = name.Name()
	}
	return err
}
