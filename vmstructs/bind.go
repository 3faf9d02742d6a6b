package vmstructs

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// Field is a non-static member of a C++ type.
type Field struct {
	Offset, Width target.Size
	Kind          Kind
}

// Exists reports whether the JVM exports the member.
func (f Field) Exists() bool { return f.Width != 0 }

// In returns the address of the member in the struct at base.
func (f Field) In(base target.Address) target.Address { return base.Add(f.Offset) }

// Static is a static member of a C++ type.
type Static struct {
	Address target.Address
	Width   target.Size
}

// Exists reports whether the JVM exports the member.
func (s Static) Exists() bool { return s.Width != 0 }

// Constant is an integer constant.
type Constant struct {
	Value  int64
	exists bool
}

// Exists reports whether the JVM exports the constant.
func (c Constant) Exists() bool { return c.exists }

// Or returns the value, or what it is in the releases that do not export it.
func (c Constant) Or(unexported int64) int64 {
	if c.exists {
		return c.Value
	}
	return unexported
}

// Bind fills a struct that declares what a feature reads. Each of its fields is a Field, a Static,
// a Constant, a target.Size (the size of a type), or a struct of such fields. A tag gives the
// entry's names across releases, and the first that exists is taken:
//
//	Base vmstructs.Static `vm:"CompressedOops::_base|Universe::_narrow_oop._base" kind:"pointer"`
//
// A tag that ends in ",optional" may match nothing. Any other miss is a target.ErrUnsupported that names the entry.
// So is a member, optional or not, whose Kind is not among those in its tag.
func Bind[T any](t *Tables) (T, error) {
	var entries T
	err := t.bindStruct(reflect.ValueOf(&entries).Elem())
	return entries, err
}

func (t *Tables) bindStruct(v reflect.Value) error {
	for i := range v.NumField() {
		tag, tagged := v.Type().Field(i).Tag.Lookup("vm")
		if !tagged {
			if err := t.bindStruct(v.Field(i)); err != nil {
				return err
			}
			continue
		}
		names, optional := strings.CutSuffix(tag, ",optional")
		found := false
		for name := range strings.SplitSeq(names, "|") {
			if found = t.bindEntry(v.Field(i), name); found {
				if err := t.checkKind(name, v.Type().Field(i).Tag.Get("kind")); err != nil {
					return err
				}
				break
			}
		}
		if !found && !optional {
			return target.Errorf(target.ErrUnsupported, "this JVM does not export %s", strings.ReplaceAll(names, "|", " or "))
		}
	}
	return nil
}

func (t *Tables) bindEntry(v reflect.Value, name string) (found bool) {
	switch entry := v.Addr().Interface().(type) {
	case *Field:
		*entry = t.Field(name)
		return entry.Exists()
	case *Static:
		*entry = t.Static(name)
		return entry.Exists()
	case *Constant:
		*entry = t.Constant(name)
		return entry.Exists()
	case *target.Size:
		*entry = t.SizeOf(name)
		return *entry != 0
	}
	panic(fmt.Sprintf("vmstructs: cannot bind %s to a %v", name, v.Type()))
}

// Field looks up "Type::member", in base classes too.
func (t *Tables) Field(name string) Field {
	if m := t.member(name); m != nil && !m.IsStatic {
		width, kind := t.shape(m)
		return Field{Offset: m.Offset, Width: width, Kind: kind}
	}
	return Field{}
}

// Static looks up a static "Type::member".
func (t *Tables) Static(name string) Static {
	if m := t.member(name); m != nil && m.IsStatic {
		width, _ := t.shape(m)
		return Static{Address: m.Address, Width: width}
	}
	return Static{}
}

// Constant looks up an int or long constant.
func (t *Tables) Constant(name string) Constant {
	value, exists := t.constants[name]
	return Constant{value, exists}
}

// Confirm refuses a JVM that exports a constant, under any of its names as a tag gives them, with another value.
// It is for what jsa has compiled in, because a hot loop uses it or the shape of a decoder rests on it.
func (t *Tables) Confirm(values map[string]int64) error {
	for _, names := range slices.Sorted(maps.Keys(values)) {
		for name := range strings.SplitSeq(names, "|") {
			if c := t.Constant(name); c.exists && c.Value != values[names] {
				return target.Errorf(target.ErrUnsupported, "%s has changed in this JVM: it is %d, and jsa knows only %d", name, c.Value, values[names])
			}
		}
	}
	return nil
}

// SizeOf returns the size of a type, or 0.
func (t *Tables) SizeOf(name string) target.Size {
	if typ := t.types[name]; typ != nil {
		return typ.Size
	}
	return 0
}

// TypeOf returns the C++ type of "Type::member", or "".
func (t *Tables) TypeOf(name string) string {
	if m := t.member(name); m != nil {
		return m.Type
	}
	return ""
}

// Renamed returns tables in which the types whose names start with one prefix, and their members,
// stand in for those with another. It lets one set of entries bind either of two copies of a subsystem.
func (t *Tables) Renamed(from, to string) *Tables {
	rename := func(name string) string {
		stem := strings.TrimPrefix(name, "_")
		if rest, found := strings.CutPrefix(stem, from); found {
			return name[:len(name)-len(stem)] + to + rest
		}
		return name
	}
	renamed := &Tables{Library: t.Library, word: t.word, Members: t.Members, Types: t.Types, Constants: t.Constants}
	renamed.index()
	for _, m := range t.Members {
		if strings.HasPrefix(m.Owner, from) {
			renamed.members[memberKey{rename(m.Owner), rename(m.Name)}] = &m
		}
	}
	for _, typ := range t.Types {
		if strings.HasPrefix(typ.Name, from) {
			renamed.types[rename(typ.Name)] = &typ
		}
	}
	return renamed
}
