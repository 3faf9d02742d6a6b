package heap

import (
	"encoding/binary"
	"unicode/utf16"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Name returns a String that names something, such as a thread. One of implausible length is cut, and ends in "…".
func (o Object) Name() (string, error) {
	const limit = 1 << 16
	name, length, err := o.Text(limit)
	if length > limit {
		name += "…"
	}
	return name, err
}

// Text returns the first limit UTF-16 units of a String or char[], and how many it has in all.
// A lone surrogate becomes U+FFFD.
func (o Object) Text(limit int) (text string, length int, err error) {
	if err := o.usable(); err != nil {
		return "", 0, err
	}
	// JDK 8 has a char[]. Later releases have a byte[], and a coder that says how to read it.
	chars, bytesPerUnit, elementsPerUnit := o, 2, 1
	if o.Class.Name == "java.lang.String" {
		chars = o.Ref("value")
	} else if o.Class.Element != hotspot.Char {
		return "", 0, target.Errorf(hotspot.ErrNoSuch, "%s is not a String", o.Class.SourceName())
	}
	if o.Has("coder") {
		const latin1 = 0
		coder, err := o.Int("coder")
		if err != nil {
			return "", 0, err
		}
		if coder == latin1 {
			bytesPerUnit = 1
		}
		elementsPerUnit = bytesPerUnit
	}
	length = chars.Length / elementsPerUnit
	data, err := chars.elementBytes(0, min(limit, length)*elementsPerUnit)
	if err != nil {
		return "", 0, err
	}
	units := make([]uint16, len(data)/bytesPerUnit)
	for i := range units {
		if bytesPerUnit == 1 {
			units[i] = uint16(data[i])
		} else {
			units[i] = binary.LittleEndian.Uint16(data[2*i:])
		}
	}
	return string(utf16.Decode(units)), length, nil
}
