package dump_test

import (
	"testing"

	"github.com/jsa-tools/jsa/target"
)

// parsed is a file as the format's description has it. It shares no constant with the writer.
type parsed struct {
	texts   map[uint64]string
	names   map[target.Address]string
	classes map[target.Address]*parsedClass
	objects map[target.Address]*parsedObject
	// roots has the tags of each object's roots.
	roots          map[target.Address][]byte
	segments       int
	longestSegment int
}

type parsedClass struct {
	super, loader target.Address
	statics       []parsedValue
	fields        []parsedValue
}

type parsedObject struct {
	// class is 0 for an array of primitives.
	class  target.Address
	values []parsedValue
}

type parsedValue struct {
	name string
	kind uint64
	bits uint64
}

const objectKind = 2

var widths = map[uint64]int{objectKind: 8, 4: 1, 5: 2, 6: 4, 7: 8, 8: 1, 9: 2, 10: 4, 11: 8}

// cursor panics at the end of its data, which fails the test.
type cursor []byte

func (c *cursor) take(n int) cursor {
	taken := (*c)[:n:len(*c)]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) number(width int) (n uint64) {
	for _, b := range c.take(width) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (c *cursor) id() target.Address { return target.Address(c.number(8)) }

func parse(t *testing.T, data cursor) *parsed {
	p := &parsed{
		texts: map[uint64]string{}, names: map[target.Address]string{}, classes: map[target.Address]*parsedClass{},
		objects: map[target.Address]*parsedObject{}, roots: map[target.Address][]byte{},
	}
	if string(data.take(19)) != "JAVA PROFILE 1.0.2\x00" || data.number(4) != 8 {
		t.Fatal("a wrong header")
	}
	for data.take(8); ; {
		tag, _ := data.number(1), data.take(4)
		switch body := data.take(int(data.number(4))); tag {
		case 0x01:
			id := body.number(8)
			p.texts[id] = string(body)
		case 0x02:
			_, id, _ := body.take(4), body.id(), body.take(4)
			p.names[id] = p.texts[body.number(8)]
		case 0x1C:
			for p.segments, p.longestSegment = p.segments+1, max(p.longestSegment, len(body)); len(body) > 0; {
				p.record(t, &body)
			}
		case 0x2C:
			if len(data) > 0 {
				t.Fatalf("%d bytes follow the end", len(data))
			}
			return p
		}
	}
}

func (p *parsed) record(t *testing.T, c *cursor) {
	tag, id := byte(c.number(1)), c.id()
	if rest, isRoot := map[byte]int{0xFF: 0, 0x01: 8, 0x02: 8, 0x03: 8, 0x05: 0, 0x08: 8}[tag]; isRoot {
		c.take(rest)
		p.roots[id] = append(p.roots[id], tag)
		return
	}
	if c.take(4); p.objects[id] != nil || p.classes[id] != nil {
		t.Fatalf("%v is there twice", id)
	}
	o := &parsedObject{}
	switch tag {
	case 0x20:
		p.classes[id] = p.class(c)
		return
	case 0x21:
		o.class = c.id()
		body := c.take(int(c.number(4)))
		for class := p.classes[o.class]; class != nil; class = p.classes[class.super] {
			for _, f := range class.fields {
				o.values = append(o.values, parsedValue{f.name, f.kind, body.number(widths[f.kind])})
			}
		}
		if len(body) > 0 {
			t.Fatalf("%v has %d bytes beside its fields", id, len(body))
		}
	case 0x22, 0x23:
		length, kind := c.number(4), uint64(objectKind)
		if tag == 0x22 {
			o.class = c.id()
		} else {
			kind = c.number(1)
		}
		for range length {
			o.values = append(o.values, parsedValue{kind: kind, bits: c.number(widths[kind])})
		}
	default:
		t.Fatalf("the tag %#x", tag)
	}
	p.objects[id] = o
}

func (p *parsed) class(c *cursor) *parsedClass {
	class := &parsedClass{super: c.id(), loader: c.id()}
	c.take(4*8 + 4 + 2)
	for range c.number(2) {
		name, kind := p.texts[c.number(8)], c.number(1)
		class.statics = append(class.statics, parsedValue{name, kind, c.number(widths[kind])})
	}
	for range c.number(2) {
		class.fields = append(class.fields, parsedValue{name: p.texts[c.number(8)], kind: c.number(1)})
	}
	return class
}
