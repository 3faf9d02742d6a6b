package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
)

// reader builds a tree level by level, so that the budget goes to what is nearest the top.
// It keeps its first error.
type reader struct {
	Limits
	heap        *heap.Heap
	collections *collections.Reader
	wellknown   *wellknown.Reader

	tree  tree
	queue []*pending
	left  budget
	err   error
}

// pending is an object whose content is still to be read.
type pending struct {
	*Value
	object heap.Object
	parent *pending
	depth  int
}

func newReader(h *heap.Heap, limits Limits, b budget) *reader {
	limits.Depth = min(limits.Depth, MaxDepth)
	limits.Elements, limits.Text = cmp.Or(limits.Elements, all), cmp.Or(limits.Text, all)
	return &reader{Limits: limits, heap: h, collections: collections.NewReader(h, b.links()), wellknown: wellknown.NewReader(h), left: b}
}

// read reads the tree under the result of an expression.
func read(h *heap.Heap, top expr.Result, limits Limits, b budget) (tree, error) {
	r := newReader(h, limits, b)
	switch {
	case top.Class != nil:
		r.tree.root = r.statics(top.Class, top.Object)
	case top.Primitive.Type != 0:
		r.tree.root = r.value(nil, top.Declared, top.Primitive)
	default:
		r.tree.root = r.reference(nil, top.Declared, top.Object)
	}
	if !top.Object.IsNull() && !top.Object.IsFlat() && h.HasMarks() {
		mark, err := top.Object.Mark()
		r.fail(err)
		r.tree.root.Mark = &mark
	}
	r.drain()
	return r.tree, r.err
}

// drain opens the objects that are pending, and those that it meets.
func (r *reader) drain() {
	for i := 0; i < len(r.queue) && r.err == nil; i++ {
		r.open(r.queue[i])
	}
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) overBudget(v *Value) { v.Cut, r.tree.overBudget = CutBudget, true }

func (r *reader) value(parent *pending, declared heap.Descriptor, v heap.Value) *Value {
	if v.Type == heap.Reference {
		return r.reference(parent, declared, r.heap.At(v.Address()))
	}
	r.left.values--
	return &Value{Kind: Primitive, Type: v.Type.String(), Scalar: v}
}

func (r *reader) reference(parent *pending, declared heap.Descriptor, o heap.Object) *Value {
	return r.within(0, parent, declared, o)
}

// within is reference for an object that some holders, one in another, stand for.
func (r *reader) within(holders int, parent *pending, declared heap.Descriptor, o heap.Object) *Value {
	r.left.values--
	if r.fail(o.Err()); o.IsNull() || r.err != nil {
		return &Value{Kind: Null, Type: className(declared)}
	}
	v := &Value{Kind: Object, Type: o.Class.Name, Address: o.Address, Size: o.Size, Flat: o.IsFlat()}
	r.summarise(v, o)
	if held := r.interpret(v, o, holders); !held.IsNull() {
		v.Reading.Holds = r.within(holders+1, parent, erased, held)
	}
	if r.opens(v, parent == nil && holders == 0) {
		p := &pending{Value: v, object: o, parent: parent}
		if r.Both && holders > 0 {
			p.depth = r.Depth
		} else if parent != nil {
			p.depth = parent.depth + 1
		}
		r.queue = append(r.queue, p)
	}
	return v
}

// opens is for a value that has been summarised. An enum constant, a Class or a URI has more to it, which is seen by asking for it directly.
func (r *reader) opens(v *Value, asked bool) bool {
	switch {
	case r.Raw:
		return true
	case v.Reading != nil && !r.Both:
		return asked && v.Kind == Object && v.Reading.Holds == nil
	}
	return v.Kind == Object || v.Kind == Array || asked && (v.Kind == Enum || v.Kind == Mirror)
}

const erased = "Ljava/lang/Object;"

func className(d heap.Descriptor) string {
	if strings.HasPrefix(string(d), "[") {
		return strings.ReplaceAll(string(d), "/", ".")
	}
	return d.SourceName()
}

// obstacle returns what keeps an object from being opened, if anything.
func (r *reader) obstacle(p *pending) Cut {
	for above := p.parent; above != nil; above = above.parent {
		if above.Address == p.Address && !p.Flat {
			return CutCycle
		}
	}
	switch {
	case p.depth >= r.Depth:
		return CutDepth
	case r.left.values <= 0:
		return CutBudget
	}
	return ""
}

func (r *reader) open(p *pending) {
	cut, n := r.obstacle(p), min(r.Elements, r.left.values)
	if p.Kind == Array && p.object.Class.Element != heap.Reference {
		n = min(r.Elements, r.left.values*r.left.scalarsPerValue)
	}
	if cut != "" {
		n = 0
	}
	if p.Kind == Array {
		r.array(p, n, cut)
		return
	}
	if !r.Raw {
		c, err := r.collections.Read(p.object, 0, n)
		if r.fail(err); c != nil {
			r.collection(p, c, cut)
			return
		}
	}
	fields, err := p.object.Class.InstanceFields()
	r.fail(err)
	if cut == "" || len(fields) == 0 {
		p.Fields = r.fields(p, fields, func(heap.Field) bool { return true })
	} else if p.Kind == Object {
		r.cut(p.Value, cut)
	}
}

func (r *reader) cut(v *Value, why Cut) {
	if v.Cut = why; why == CutBudget {
		r.overBudget(v)
	}
}

// cutShort marks an array or collection of which only some elements were read.
func (r *reader) cutShort(v *Value, shown int, obstacle Cut) {
	switch {
	case shown >= v.Length && !v.AtLeast:
	case obstacle != "":
		r.cut(v, obstacle)
	case shown == r.Elements:
		v.Cut = CutLength
	case v.Doubt == "":
		r.overBudget(v)
	}
}

func (r *reader) array(p *pending, n int, obstacle Cut) {
	const perRead = 1 << 20
	n = max(min(n, p.Length), 0)
	if p.object.IsFlatArray() {
		r.flatArray(p, n, obstacle)
		return
	}
	values := make([]heap.Value, 0, n)
	for len(values) < n && r.err == nil {
		more, err := p.object.Elements(len(values), min(n-len(values), perRead))
		r.fail(err)
		values = append(values, more...)
	}
	if len(values) > 0 && p.object.Class.Element != heap.Reference {
		p.Scalars = values
		r.left.values -= 1 + (len(values)-1)/r.left.scalarsPerValue
	} else if obstacle == "" || p.Length == 0 {
		p.Elements = make([]*Value, len(values))
		for i, v := range values {
			p.Elements[i] = r.value(p, heap.Descriptor(p.Type[1:]), v)
		}
	}
	r.cutShort(p.Value, len(values), obstacle)
}

func (r *reader) flatArray(p *pending, n int, obstacle Cut) {
	if obstacle == "" || p.Length == 0 {
		p.Elements = make([]*Value, n)
	}
	for i := range p.Elements {
		p.Elements[i] = r.reference(p, heap.Descriptor(p.Type[1:]), p.object.FlatElement(i))
	}
	r.cutShort(p.Value, n, obstacle)
}

func (r *reader) collection(p *pending, c *collections.Collection, obstacle Cut) {
	p.Kind, p.Length, p.AtLeast, p.Doubt = Kind(c.Kind), c.Length, c.AtLeast, c.Doubt
	if c.Doubt != "" {
		r.tree.doubts = append(r.tree.doubts, fmt.Sprintf("the %s at %v is being changed or is damaged: %s", p.Type, p.Address, c.Doubt))
	}
	if c.Kind == collections.Map {
		// An entry takes two values of the budget.
		c.Entries = c.Entries[:min(len(c.Entries), max(r.left.values, 0)/2)]
	}
	r.cutShort(p.Value, len(c.Entries), obstacle)
	if obstacle == "" || p.Cut == "" {
		r.entries(p, c)
	}
	fields, err := p.object.Class.InstanceFields()
	r.fail(err)
	own := r.ownFields(p.object, c.Base, fields)
	if obstacle != "" && len(own) > 0 {
		r.cut(p.Value, obstacle)
	} else if len(own) > 0 {
		p.Fields = r.fields(p, fields, func(f heap.Field) bool { return own[f] })
	}
}

func (r *reader) entries(p *pending, c *collections.Collection) {
	if c.Kind == collections.Map {
		p.Entries = make([]Entry, len(c.Entries))
	} else {
		p.Elements = make([]*Value, len(c.Entries))
	}
	for i, e := range c.Entries {
		if c.Kind == collections.Map {
			p.Entries[i] = Entry{r.reference(p, erased, r.heap.At(e.Key)), r.reference(p, erased, r.heap.At(e.Value))}
		} else {
			p.Elements[i] = r.reference(p, erased, r.heap.At(e.Value))
		}
	}
}
