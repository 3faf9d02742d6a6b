package waste

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

const stringClass = "java.lang.String"

var boxes = map[string]hotspot.BasicType{
	"java.lang.Boolean": hotspot.Boolean, "java.lang.Byte": hotspot.Byte, "java.lang.Character": hotspot.Char, "java.lang.Short": hotspot.Short,
	"java.lang.Integer": hotspot.Int, "java.lang.Long": hotspot.Long, "java.lang.Float": hotspot.Float, "java.lang.Double": hotspot.Double,
}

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
	element hotspot.BasicType
	// at is the offset of a box's field, of an array's elements, or of a String's reference to its array.
	at, width target.Size
	// coderAt is 0 on JDK 8, whose strings are arrays of char.
	coderAt target.Size
}

func (s *search) planValues(c *hotspot.Class) (valuePlan, error) {
	f := fieldFinder{vm: s.vm, class: c, base: c}
	var plan valuePlan
	switch element := boxes[c.Name]; {
	case c.IsArray() && c.Element != hotspot.Reference:
		plan = valuePlan{kind: arrayValue, element: c.Element, at: c.ArrayBase, width: s.vm.Format.SizeOf(c.Element)}
	case element != 0:
		plan = valuePlan{kind: boxValue, element: element, at: f.offset("value", element), width: s.vm.Format.SizeOf(element)}
	case c.Name == stringClass:
		plan = valuePlan{kind: stringValue, at: f.offset("value", hotspot.Reference)}
		if _, err := s.vm.FindField(c, "coder"); err == nil {
			plan.coderAt = f.offset("coder", hotspot.Byte)
		}
	}
	return plan, f.err
}

// value is what makes two objects equal. Headers, padding and cached hashes are no part of it.
type value struct {
	class int
	// latin1 is set for a String with a byte for each character.
	latin1 bool
	data   []byte
	// array and arraySize are those of a String's array.
	array     target.Address
	arraySize target.Size
}

func (v *value) equals(other *value) bool {
	return v.class == other.class && v.latin1 == other.latin1 && bytes.Equal(v.data, other.data)
}

// read fills in v. It fails for a String that has no array yet.
func (d *duplicateSearch) read(n heap.Node, v *value) bool {
	plan := &d.plans[n.ClassNumber()]
	*v = value{class: n.ClassNumber()}
	if plan.kind == boxValue {
		v.data = n.Data[plan.at:][:plan.width]
		return true
	}
	if plan.kind == stringValue {
		array, found := d.follow(n, plan.at)
		if !found || d.plans[array.ClassNumber()].kind != arrayValue {
			return false
		}
		const latin1Coder = 0
		v.latin1, v.array, v.arraySize = plan.coderAt != 0 && n.Data[plan.coderAt] == latin1Coder, array.Address, sizeOf(array)
		n, plan = array, &d.plans[array.ClassNumber()]
	}
	v.data = n.Data[plan.at:][:target.Size(n.Length())*plan.width]
	return true
}

// A result shows this much of a value.
const (
	shownCharacters = 100
	shownElements   = 8
)

// describe fills in a group's class and the start of its value.
func (d *duplicateSearch) describe(g *Group) {
	n, _ := d.set.Node(g.Address)
	var v value
	d.read(n, &v)
	g.Class, g.SourceName = n.Class().Name, n.Class().SourceName()
	switch plan := d.plans[v.class]; plan.kind {
	case stringValue:
		g.Value, g.Length = text(v)
		g.Cut = g.Length > shownCharacters
	case boxValue:
		g.Value = primitive(plan.element, v.data)
	case arrayValue:
		g.Length, g.Cut = n.Length(), n.Length() > shownElements
		elements := make([]string, min(g.Length, shownElements))
		for i := range elements {
			elements[i] = primitive(plan.element, v.data[i*int(plan.width):])
		}
		g.Value = strings.Join(elements, ", ")
	}
}

func text(v value) (start string, length int) {
	if length = len(v.data); !v.latin1 {
		length /= 2
	}
	units := make([]uint16, min(length, shownCharacters))
	for i := range units {
		if v.latin1 {
			units[i] = uint16(v.data[i])
		} else {
			units[i] = binary.LittleEndian.Uint16(v.data[2*i:])
		}
	}
	return string(utf16.Decode(units)), length
}

func primitive(t hotspot.BasicType, p []byte) string {
	order := binary.LittleEndian
	switch t {
	case hotspot.Boolean:
		return strconv.FormatBool(p[0] != 0)
	case hotspot.Byte:
		return strconv.Itoa(int(int8(p[0])))
	case hotspot.Char:
		return strconv.QuoteRune(rune(order.Uint16(p)))
	case hotspot.Short:
		return strconv.Itoa(int(int16(order.Uint16(p))))
	case hotspot.Int:
		return strconv.Itoa(int(int32(order.Uint32(p))))
	case hotspot.Float:
		return strconv.FormatFloat(float64(math.Float32frombits(order.Uint32(p))), 'g', -1, 32)
	case hotspot.Double:
		return strconv.FormatFloat(math.Float64frombits(order.Uint64(p)), 'g', -1, 64)
	}
	return strconv.FormatInt(int64(order.Uint64(p)), 10)
}
