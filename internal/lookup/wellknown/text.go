package wellknown

import (
	"bytes"
	"math"
	"unicode"
	"unicode/utf8"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

func (p *parts) builder(o heap.Object) Value {
	c := p.builderContent(o)
	most := target.Size(p.limit * c.Encoding.width())
	chars := heap.Chars{Data: make([]byte, min(c.Size(), most)), Latin1: c.Encoding == Latin1}
	if p.cut = c.Size() > most; len(chars.Data) > 0 {
		p.fail(p.heap.Memory().Read(chars.Data, c.Start))
	}
	text, _ := chars.Text(p.limit)
	return Value{Kind: Text, Text: text}
}

func (p *parts) byteArray(o heap.Object) Value { return p.utf8(o, 0, o.Length) }

// byteBuffer reads what remains: from the position to the limit.
func (p *parts) byteBuffer(o heap.Object) Value {
	position := p.within(o, "position", 0, math.MaxInt32)
	return p.utf8(p.ref(o, "hb"), int(p.int(o, "offset")+position), int(p.int(o, "limit")-position))
}

const (
	// glance is the bytes that are judged first, which spares the reading of most that is no text.
	glance = 64
	// leastPadded is the shortest text that zeros may follow. A shorter one is more likely a number.
	leastPadded = 8
)

// utf8 judges only as many bytes as the limit lets it show.
func (p *parts) utf8(array heap.Object, first, n int) Value {
	shown := min(n, max(p.limit, glance))
	p.cut = shown < n
	text := textIn(p.elements(array, heap.Byte, first, min(n, glance)), n > glance)
	if text != nil && shown > glance {
		text = textIn(p.elements(array, heap.Byte, first, shown), p.cut)
	}
	p.require(text != nil && first+n <= array.Length)
	return Value{Kind: Text, Text: string(text)}
}

// textIn returns printable UTF-8 without the zeros of a buffer's unused end, or nil. Where more follows, the last character may be split.
func textIn(data []byte, more bool) []byte {
	if text := bytes.TrimRight(data, "\x00"); len(text) >= leastPadded && len(text) < len(data) {
		data, more = text, false
	}
	end := 0
	for end < len(data) && (!more || utf8.FullRune(data[end:])) {
		r, size := utf8.DecodeRune(data[end:])
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' {
			return nil
		}
		end += size
	}
	if end == 0 {
		return nil
	}
	return data[:end]
}
