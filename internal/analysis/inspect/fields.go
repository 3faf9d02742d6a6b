package inspect

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
)

// fields reads those of an object's fields, listed superclass first, that are wanted.
func (r *reader) fields(p *pending, fields []heap.Field, wanted func(heap.Field) bool) []*Value {
	nearest := make(map[string]*heap.Class, len(fields))
	for _, f := range fields {
		nearest[f.Name] = f.DeclaredIn
	}
	values := make([]*Value, 0, len(fields))
	for _, f := range fields {
		if !wanted(f) {
			continue
		}
		v := r.field(p, f)
		v.Name, v.Injected = f.Name, f.Injected
		if nearest[f.Name] != f.DeclaredIn || f.IsStatic() && f.DeclaredIn.Name != p.Type {
			v.DeclaredIn = f.DeclaredIn.Name
		}
		values = append(values, v)
	}
	return values
}

func (r *reader) field(p *pending, f heap.Field) *Value {
	if f.Flat != nil {
		return r.reference(p, f.Type, p.object.Follow(f))
	}
	stored, err := p.object.Get(f)
	r.fail(err)
	return r.value(p, f.Type, stored)
}

// ownFields picks the fields of a collection that its elements do not stand for: those that
// a subclass of base adds, and the defaults of a Properties.
func (r *reader) ownFields(o heap.Object, base *heap.Class, fields []heap.Field) map[heap.Field]bool {
	own := map[heap.Field]bool{}
	for _, f := range fields {
		switch owner := f.DeclaredIn.Name; {
		case owner == "java.util.Properties" && f.Name == "defaults":
			if v, err := o.Get(f); err != nil || v.Address() != 0 {
				own[f] = true
			}
		case !base.Extends(owner) && !strings.HasPrefix(owner, "java.util.Collections$"):
			own[f] = true
		}
	}
	return own
}

// statics reads the static fields of a class and its superclasses.
func (r *reader) statics(class *heap.Class, mirror heap.Object) *Value {
	v := &Value{Kind: Statics, Type: class.Name, Address: mirror.Address, Size: mirror.Size}
	if r.Depth == 0 {
		v.Cut = CutDepth
		return v
	}
	var all []heap.Field
	for c := class; c != nil; c = c.Super {
		declared, err := c.Fields()
		r.fail(err)
		all = slices.Concat(declared, all)
	}
	v.Fields = r.fields(&pending{Value: v, object: mirror}, all, heap.Field.IsStatic)
	return v
}
