package heap

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/jsa-tools/jsa/target"
)

var boxes = map[string]BasicType{
	"java.lang.Boolean": Boolean, "java.lang.Byte": Byte, "java.lang.Character": Char, "java.lang.Short": Short,
	"java.lang.Integer": Int, "java.lang.Long": Long, "java.lang.Float": Float, "java.lang.Double": Double,
}

// ValueField is where a box has its primitive, and a String its array.
const ValueField = "value"

// Boxed returns the primitive type that a class such as Integer wraps, and 0 for any other class.
func (c *Class) Boxed() BasicType { return boxes[c.Name] }

// StringLayout is the offsets of a String's fields.
// JDK 8 has a char[] and no Coder. Later releases have a byte[], and a coder that says how to read it.
// Up to JDK 7 update 5, Strings share arrays, and each has the Start and Count of its part.
type StringLayout struct{ Array, Coder, Start, Count target.Size }

// Latin1Coder is the coder of a String that has a byte for each character.
const Latin1Coder = 0

// StringLayout is for the class java.lang.String.
func (c *Class) StringLayout() (StringLayout, error) {
	at := Offsets{Of: c}
	layout := StringLayout{Array: at.Find(ValueField, Reference)}
	if c.Has("coder") {
		layout.Coder = at.Find("coder", Byte)
	} else if c.Has("offset") {
		layout.Start, layout.Count = at.Find("offset", Int), at.Find("count", Int)
	}
	return layout, at.Err
}

// Part returns the elements that a String has of an array of a length.
func (l StringLayout) Part(text Object, length int) (start, count int) {
	if l.Count == 0 {
		return 0, length
	}
	within := func(offset target.Size, most int) int {
		value, _ := text.ValueAt(offset, Int)
		return min(max(int(value.Int()), 0), most)
	}
	start = within(l.Start, length)
	return start, within(l.Count, length-start)
}

// Chars is the content of a String or a char[], as it is stored.
type Chars struct {
	Data   []byte
	Latin1 bool
}

// Text returns the first limit UTF-16 units, and how many there are in all. A lone surrogate becomes U+FFFD.
func (c Chars) Text(limit int) (text string, length int) {
	if length = len(c.Data); !c.Latin1 {
		length /= 2
	}
	units := make([]uint16, max(min(length, limit), 0))
	for i := range units {
		if c.Latin1 {
			units[i] = uint16(c.Data[i])
		} else {
			units[i] = binary.LittleEndian.Uint16(c.Data[2*i:])
		}
	}
	return string(utf16.Decode(units)), length
}

// Text is Chars.Text for a String or a char[]. It reads no more than it returns.
func (o Object) Text(limit int) (text string, length int, err error) {
	if err := o.usable(); err != nil {
		return "", 0, err
	}
	array, elementsPerUnit := o, 1
	var chars Chars
	var layout StringLayout
	if o.Class.Name == StringClass {
		layout, err = o.Class.StringLayout()
		if err == nil && layout.Coder != 0 {
			var coder Value
			coder, err = o.ValueAt(layout.Coder, Byte)
			if chars.Latin1 = coder.Int() == Latin1Coder; !chars.Latin1 {
				elementsPerUnit = 2
			}
		}
		if err != nil {
			return "", 0, err
		}
		array = o.Ref(ValueField)
	} else if o.Class.Element != Char {
		return "", 0, target.Errorf(ErrNoSuch, "%s is not a String", o.Class.SourceName())
	}
	start, count := layout.Part(o, array.Length)
	length = count / elementsPerUnit
	if chars.Data, err = array.ElementBytes(start, min(limit, length)*elementsPerUnit); err != nil {
		return "", 0, err
	}
	text, _ = chars.Text(limit)
	return text, length, nil
}

// Name returns a String that names something, such as a thread. One of implausible length is cut, and ends in "…".
func (o Object) Name() (string, error) {
	const limit = 1 << 16
	name, length, err := o.Text(limit)
	if length > limit {
		name += "…"
	}
	return name, err
}

// ThreadName returns the name of a java.lang.Thread.
func (o Object) ThreadName() (string, error) { return o.As(ThreadClass).Ref("name").Name() }
