package heap

import (
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// BasicType is the type of a field or array element, as the first letter of its descriptor.
type BasicType byte

// The basic types. Arrays count as references.
const (
	Reference BasicType = 'L'
	Boolean   BasicType = 'Z'
	Byte      BasicType = 'B'
	Char      BasicType = 'C'
	Short     BasicType = 'S'
	Int       BasicType = 'I'
	Float     BasicType = 'F'
	Long      BasicType = 'J'
	Double    BasicType = 'D'
)

var primitives = [256]struct {
	name string
	size target.Size
}{
	Boolean: {"boolean", 1}, Byte: {"byte", 1}, Char: {"char", 2}, Short: {"short", 2},
	Int: {"int", 4}, Float: {"float", 4}, Long: {"long", 8}, Double: {"double", 8},
}

// String returns the Java keyword, or "ref".
func (t BasicType) String() string {
	if name := primitives[t].name; name != "" {
		return name
	}
	return "ref"
}

// Descriptor is a field's type as a class file writes it: "I", "[Ljava/lang/String;".
// The name of an array class is one too.
type Descriptor string

// Basic returns the kind of value that a field of this type holds.
func (d Descriptor) Basic() BasicType {
	if len(d) == 1 && primitives[d[0]].size != 0 {
		return BasicType(d[0])
	}
	return Reference
}

// SourceName returns the type as Java source writes it: "int", "java.lang.String[]".
func (d Descriptor) SourceName() string {
	element := strings.TrimLeft(string(d), "[")
	brackets := strings.Repeat("[]", len(d)-len(element))
	if t := Descriptor(element).Basic(); t != Reference {
		return t.String() + brackets
	}
	name := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(element, "L"), ";"), "/", ".")
	// The slash before a hidden class's number is part of its name, and no package starts with a digit.
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && dot+1 < len(name) && '0' <= name[dot+1] && name[dot+1] <= '9' {
		name = name[:dot] + "/" + name[dot+1:]
	}
	return name + brackets
}
