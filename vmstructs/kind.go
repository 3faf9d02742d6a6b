package vmstructs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// Kind says how a member holds its value. It is the same on every architecture.
type Kind uint8

// The kinds, which a tag names in lower case.
const (
	// Untyped is for the few members whose type HotSpot does not record. Nothing can be checked of them.
	Untyped Kind = iota
	// Integer includes bool, enums, and sets of bits.
	Integer
	// Pointer includes a raw oop.
	Pointer
	// Handle points to a slot that holds an oop.
	Handle
	// Struct is embedded in its owner. Any type that jsa cannot place is taken for one.
	Struct
)

var kindNames = [...]string{Untyped: "untyped", Integer: "integer", Pointer: "pointer", Handle: "handle", Struct: "struct"}

func (k Kind) String() string { return kindNames[k] }

// namedKinds has the types whose kind shows neither in their name nor in the table of types.
var namedKinds = map[string]Kind{
	"": Untyped, "address": Pointer, "VMReg": Pointer, "OopHandle": Handle, "jobject": Handle,
	"jbyte": Integer, "jshort": Integer, "jint": Integer, "jlong": Integer,
	"zoffset": Integer, "zoffset_end": Integer, "ZPageType": Integer, "ShenandoahHeapRegion::RegionState": Integer,
}

var qualifiers = strings.NewReplacer("const ", "", "volatile ", "", " const", "", " volatile", "", "*const", "*")

// shape returns the size and the kind of a member. Both change between releases under the same name.
func (t *Tables) shape(m *Member) (target.Size, Kind) {
	whole := strings.TrimSpace(qualifiers.Replace(m.Type))
	name := strings.TrimPrefix(whole, "signed ")
	if inner, found := strings.CutPrefix(whole, "Atomic<"); found && strings.HasSuffix(inner, ">") {
		name = strings.TrimSuffix(inner, ">")
	}
	if strings.HasSuffix(name, "*") {
		return t.word, Pointer
	}
	typ := cmp.Or(t.types[name], t.types[whole], &Type{Size: t.word})
	switch kind, named := namedKinds[name]; {
	case named:
		return typ.Size, kind
	case typ.IsOop && typ.Size == t.word:
		return typ.Size, Pointer
	case typ.IsInteger, typ.IsOop:
		return typ.Size, Integer
	}
	return typ.Size, Struct
}

// checkKind refuses a member that is of none of the kinds, given as "pointer|handle", as which it is read.
func (t *Tables) checkKind(name, kinds string) error {
	m := t.member(name)
	if m == nil || kinds == "" {
		return nil
	}
	wanted := strings.Split(kinds, "|")
	if _, kind := t.shape(m); kind != Untyped && !slices.Contains(wanted, kind.String()) {
		return target.Errorf(target.ErrUnsupported, "%s has changed in this JVM: its type is %s (%v), and jsa reads it as %s", name, m.Type, kind, strings.Join(wanted, " or "))
	}
	return nil
}
