package waste

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

type valueKind uint8

const (
	noValue valueKind = iota
	stringValue
	arrayValue
	boxValue
)

// valuePlan says where the objects of one class keep their value.
type valuePlan struct {
	kind    valueKind
	element heap.BasicType
	// at is the offset of a box's field, of an array's elements, or of a String's reference to its array.
	at, width target.Size
	text      heap.StringLayout
}

func planValues(c *heap.Class, format heap.Format) (valuePlan, error) {
	switch element := c.Boxed(); {
	case c.IsArray() && c.Element != heap.Reference:
		return valuePlan{kind: arrayValue, element: c.Element, at: c.ArrayBase, width: format.SizeOf(c.Element)}, nil
	case element != 0:
		at := heap.Offsets{Of: c}
		plan := valuePlan{kind: boxValue, element: element, at: at.Find(heap.ValueField, element), width: format.SizeOf(element)}
		return plan, at.Err
	case c.Name == heap.StringClass:
		layout, err := c.StringLayout()
		return valuePlan{kind: stringValue, at: layout.Array, text: layout}, err
	}
	return valuePlan{}, nil
}

// value is what makes two objects equal. Headers, padding and cached hashes are no part of it.
type value struct {
	class int
	// latin1 is set for a String with a byte for each character.
	latin1 bool
	data   []byte
	// address and size are the object's, and array and arraySize those of a String's array.
	address, array  target.Address
	size, arraySize target.Size
}

func (v *value) equals(other *value) bool {
	return v.class == other.class && v.latin1 == other.latin1 && bytes.Equal(v.data, other.data)
}

// read fills in v. It fails for a String that has no array yet.
func (s *search) read(n heap.Object, v *value) bool {
	plan := &s.plans[n.Class.Number()]
	*v = value{class: n.Class.Number(), address: n.Address, size: n.Size}
	if plan.kind == boxValue {
		v.data = n.Bytes()[plan.at:][:plan.width]
		return true
	}
	start, count := 0, n.Length
	if plan.kind == stringValue {
		array, found := s.index.Through(n, plan.at)
		if !found || s.plans[array.Class.Number()].kind != arrayValue {
			return false
		}
		v.latin1, v.array, v.arraySize = plan.text.Coder != 0 && n.Bytes()[plan.text.Coder] == heap.Latin1Coder, array.Address, array.Size
		start, count = plan.text.Part(n, array.Length)
		n, plan = array, &s.plans[array.Class.Number()]
	}
	v.data = n.Bytes()[plan.at+target.Size(start)*plan.width:][:target.Size(count)*plan.width]
	return true
}

func (s *search) readAt(a target.Address, v *value) bool {
	n, found := s.index.Object(a)
	return found && s.read(n, v)
}

// A result shows this much of a value.
const (
	shownCharacters = 100
	shownElements   = 8
)

// describe fills in a group's class and the start of its value.
func (s *search) describe(g *Group) {
	n, _ := s.index.Object(g.Address)
	var v value
	s.read(n, &v)
	g.Class, g.SourceName = n.Class.Name, n.Class.SourceName()
	switch plan := &s.plans[v.class]; plan.kind {
	case stringValue:
		g.Value, g.Length = heap.Chars{Data: v.data, Latin1: v.latin1}.Text(shownCharacters)
		g.Cut = g.Length > shownCharacters
	case boxValue:
		g.Value = primitive(plan.element, v.data)
	case arrayValue:
		g.Length, g.Cut = n.Length, n.Length > shownElements
		elements := make([]string, min(g.Length, shownElements))
		for i := range elements {
			elements[i] = primitive(plan.element, v.data[i*int(plan.width):])
		}
		g.Value = strings.Join(elements, ", ")
	}
}

func primitive(t heap.BasicType, p []byte) string {
	switch v := heap.PrimitiveIn(p, t); t {
	case heap.Boolean:
		return strconv.FormatBool(v.Int() != 0)
	case heap.Char:
		return strconv.QuoteRune(rune(v.Int()))
	case heap.Float:
		return strconv.FormatFloat(v.Float(), 'g', -1, 32)
	case heap.Double:
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	default:
		return strconv.FormatInt(v.Int(), 10)
	}
}
