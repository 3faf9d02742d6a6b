package wellknown

import (
	"errors"
	"math"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Encoding says what the bytes of a Content are.
type Encoding uint8

// Elements are primitives as they are stored. The others are the characters of a text.
const (
	Elements Encoding = iota
	Latin1
	UTF16
)

// Content is where an array, a text or a buffer keeps all that it holds.
type Content struct {
	target.Range
	Encoding Encoding
	// Native is set outside the heap.
	Native bool
	// Window is set for a buffer.
	Window *Window
}

// Window is the part of a buffer that remains, in elements.
type Window struct {
	Position int64 `json:"position"`
	Limit    int64 `json:"limit"`
}

var bufferElements = map[string]heap.BasicType{
	"java.nio.ByteBuffer": heap.Byte, "java.nio.CharBuffer": heap.Char, "java.nio.ShortBuffer": heap.Short, "java.nio.IntBuffer": heap.Int,
	"java.nio.LongBuffer": heap.Long, "java.nio.FloatBuffer": heap.Float, "java.nio.DoubleBuffer": heap.Double,
}

// ContentOf reads none of the content. An object that has none is a heap.ErrNoSuch.
func ContentOf(h *heap.Heap, o heap.Object) (Content, error) {
	p := parts{heap: h}
	var c Content
	switch name := o.Class.Name; {
	case o.Class.IsArray() && o.Class.Element != heap.Reference:
		c.Range = p.span(o, o.Class.Element, 0, o.Length)
	case name == heap.StringClass:
		c = p.stringContent(o)
	case name == "java.lang.StringBuilder" || name == "java.lang.StringBuffer":
		c = p.builderContent(o)
	case o.Class.Extends("java.nio.Buffer"):
		c = p.bufferContent(o)
	default:
		return c, target.Errorf(heap.ErrNoSuch, "a %s has no bytes: name an array of primitives, a String, a StringBuilder or a buffer", o.Class.SourceName())
	}
	if errors.Is(p.err, errUnsound) {
		p.err = target.Errorf(heap.ErrUnsettled, "the %s at %v is half made or damaged", o.Class.Name, o.Address)
	}
	return c, p.err
}

func (e Encoding) width() int {
	if e == UTF16 {
		return 2
	}
	return 1
}

// characters returns the array of a String or builder: a char[] up to JDK 8, and then a byte[] that a coder says how to read.
func (p *parts) characters(o heap.Object) (heap.Object, Encoding) {
	array := p.ref(o, heap.ValueField)
	if array.Class != nil && array.Class.Element == heap.Byte && p.int(o, "coder") == heap.Latin1Coder {
		return array, Latin1
	}
	return array, UTF16
}

func (p *parts) stringContent(o heap.Object) Content {
	array, encoding := p.characters(o)
	layout, err := o.Class.StringLayout()
	if p.fail(err); !p.require(array.Class != nil) {
		return Content{}
	}
	first, n := layout.Part(o, array.Length)
	unit := int(p.heap.Format.SizeOf(array.Class.Element))
	return p.textContent(array, encoding, first*unit, n*unit)
}

func (p *parts) builderContent(o heap.Object) Content {
	array, encoding := p.characters(o)
	return p.textContent(array, encoding, 0, int(p.int(o, "count"))*encoding.width())
}

// textContent counts in bytes.
func (p *parts) textContent(array heap.Object, encoding Encoding, first, n int) Content {
	element, unit := heap.Byte, 1
	if array.Class != nil && array.Class.Element == heap.Char {
		element, unit = heap.Char, 2
	}
	return Content{Range: p.span(array, element, first/unit, n/unit), Encoding: encoding}
}

func (p *parts) bufferContent(o heap.Object) Content {
	var element heap.BasicType
	for c := o.Class; c != nil && element == 0; c = c.Super {
		element = bufferElements[c.Name]
	}
	c := Content{Window: &Window{p.int(o, "position"), p.int(o, "limit")}}
	capacity := p.within(o, "capacity", 0, math.MaxInt32)
	switch {
	case strings.HasPrefix(o.Class.Name, "java.nio.Heap"):
		c.Range = p.span(p.ref(o, "hb"), element, int(p.int(o, "offset")), int(capacity))
	case !strings.HasPrefix(o.Class.Name, "java.nio.Direct"):
		p.fail(target.Errorf(heap.ErrNoSuch, "a %s is only a view: name the buffer or the text in its field bb or str", o.Class.Name))
	case isFreed(o):
		p.fail(target.Errorf(heap.ErrNoSuch, "the memory of the buffer at %v has been freed", o.Address))
	default:
		start := target.Address(p.int(o, "address"))
		c.Native, c.Range = true, target.Range{Start: start, End: start.Add(target.Size(capacity) * p.heap.Format.SizeOf(element))}
		p.require(element != 0 && c.Start <= c.End)
	}
	return c
}

// HasCleaned reports whether a direct buffer's cleaner has run. It is then its own successor, or from JDK 26 on has left its list.
func HasCleaned(cleaner heap.Object) bool {
	return cleaner.Address != 0 && (cleaner.Ref("next").Address == cleaner.Address || cleaner.Ref("node").IsNull())
}

// isFreed tells whether a direct buffer has outlived its memory, as far as the JDK keeps a record of that.
func isFreed(buffer heap.Object) bool {
	// A slice has the buffer that it came from in att, and on JDK 8 that may be a slice too.
	const maxSlices = 100
	for range maxSlices {
		if HasCleaned(buffer.Ref("cleaner")) {
			return true
		}
		// An Arena that has been closed has a negative state.
		if state, err := buffer.Ref("segment").Ref("scope").Int("state"); err == nil && state < 0 {
			return true
		}
		if buffer = buffer.Ref("att"); buffer.Address == 0 {
			break
		}
	}
	return false
}
