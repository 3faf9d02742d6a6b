// Package vmstructs finds libjvm in a target's memory and reads the tables in which HotSpot
// describes its own C++ types. It binds names to typed entries and does not know what they mean.
//
// Only the root package, jsa, is promised to other programs. The names here may change in any release.
package vmstructs

import (
	"iter"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// maxEntries bounds each table. Real ones have fewer than 2,000 entries.
const maxEntries = 1 << 15

// usualEntries is room for the members of most releases.
const usualEntries = 1 << 10

// Tables is HotSpot's four tables, in their own order. They never change once the JVM has started.
type Tables struct {
	Library   *Library
	Members   []Member
	Types     []Type
	Constants []NamedConstant

	word      target.Size
	members   map[memberKey]*Member
	types     map[string]*Type
	constants map[string]int64
}

// Member is an entry of gHotSpotVMStructs.
type Member struct {
	Owner, Name string
	// Type is empty for the few members whose type HotSpot does not record.
	Type     string
	IsStatic bool
	Offset   target.Size
	Address  target.Address
}

// Type is an entry of gHotSpotVMTypes.
type Type struct {
	Name, Super      string
	Size             target.Size
	IsInteger, IsOop bool
}

// NamedConstant is an entry of gHotSpotVMIntConstants or gHotSpotVMLongConstants.
type NamedConstant struct {
	Name  string
	Value int64
}

type memberKey struct{ owner, name string }

// Load reads the tables of a target, which may keep running meanwhile.
func Load(t target.Target) (*Tables, error) {
	mem := target.NewCache(t, 8<<20)
	lib, err := findLibrary(t, mem)
	if err != nil {
		return nil, err
	}
	r := NewReader(mem, t.Arch().PointerSize())
	l := loader{r: r, lib: lib, symbols: lib.exported(r)}
	if r.Err() == nil && l.symbols["gHotSpotVMStructs"] == 0 {
		return nil, target.Errorf(ErrNotHotSpot, "not a HotSpot JVM: %s does not export gHotSpotVMStructs", lib.First.Path)
	}
	tables := &Tables{Library: lib, word: r.word, Members: l.members(), Types: l.types()}
	tables.Constants = append(l.constants("IntConstant", 4), l.constants("LongConstant", 8)...)
	if err := r.Err(); err != nil {
		return nil, err
	}
	tables.index()
	return tables, nil
}

func (t *Tables) index() {
	t.members = make(map[memberKey]*Member, len(t.Members))
	for i, m := range t.Members {
		t.members[memberKey{m.Owner, m.Name}] = &t.Members[i]
	}
	t.types = make(map[string]*Type, len(t.Types))
	for i, typ := range t.Types {
		t.types[typ.Name] = &t.Types[i]
	}
	t.constants = make(map[string]int64, len(t.Constants))
	for _, c := range t.Constants {
		t.constants[c.Name] = c.Value
	}
}

// member finds "Owner::name" in the owner or a base class, since members move between the two.
func (t *Tables) member(qualified string) *Member {
	// Either part may hold "::" too, but the index of an array member comes after the cut.
	beforeIndex, _, _ := strings.Cut(qualified, "[")
	cut := max(strings.LastIndex(beforeIndex, "::"), 0)
	owner, name := qualified[:cut], strings.TrimPrefix(qualified[cut:], "::")
	const maxInheritance = 16
	for range maxInheritance {
		if m := t.members[memberKey{owner, name}]; m != nil {
			return m
		}
		typ := t.types[owner]
		if typ == nil || typ.Super == "" {
			break
		}
		owner = typ.Super
	}
	return nil
}

// loader follows the exported variables that say how each table's entries are laid out.
type loader struct {
	r       *Reader
	lib     *Library
	symbols map[string]target.Address
}

func (l loader) column(table, name string) Field {
	return Field{Offset: target.Size(l.r.UintAt(l.symbols["gHotSpotVM"+table+"Entry"+name], 8)), Width: 8}
}

// rows yields each entry with its name. An entry with no name ends a table.
func (l loader) rows(table, nameColumn string) iter.Seq2[target.Address, string] {
	return func(yield func(target.Address, string) bool) {
		row, stride := l.r.PointerAt(l.symbols["gHotSpotVM"+table+"s"]), l.column(table, "ArrayStride").Offset
		// Before relocation the pointer is a file address; before constructors run, the stride is 0.
		if stride == 0 || !l.lib.Extent.Contains(row) {
			l.r.Fail(ErrStarting)
		}
		column := l.column(table, nameColumn)
		for i := range maxEntries {
			name := l.r.CString(l.r.Pointer(row, column))
			if name == "" && i == 0 {
				l.r.Fail(ErrStarting)
			}
			if name == "" || !yield(row, name) {
				return
			}
			row = row.Add(stride)
		}
		l.r.Corruptf("the table gHotSpotVM%ss does not end", table)
	}
}

func (l loader) members() []Member {
	r, members := l.r, make([]Member, 0, usualEntries)
	name, typ := l.column("Struct", "FieldNameOffset"), l.column("Struct", "TypeStringOffset")
	static, offset, address := l.column("Struct", "IsStaticOffset"), l.column("Struct", "OffsetOffset"), l.column("Struct", "AddressOffset")
	for row, owner := range l.rows("Struct", "TypeNameOffset") {
		members = append(members, Member{
			Owner: owner, Name: r.CString(r.Pointer(row, name)), Type: r.CString(r.Pointer(row, typ)),
			IsStatic: r.UintAt(static.In(row), 4) != 0, Offset: target.Size(r.Uint(row, offset)), Address: r.Pointer(row, address),
		})
	}
	return members
}

func (l loader) types() (types []Type) {
	super, size := l.column("Type", "SuperclassNameOffset"), l.column("Type", "SizeOffset")
	integer, oop := l.column("Type", "IsIntegerTypeOffset"), l.column("Type", "IsOopTypeOffset")
	for row, name := range l.rows("Type", "TypeNameOffset") {
		types = append(types, Type{
			Name: name, Super: l.r.CString(l.r.Pointer(row, super)), Size: target.Size(l.r.Uint(row, size)),
			IsInteger: l.r.UintAt(integer.In(row), 4) != 0, IsOop: l.r.UintAt(oop.In(row), 4) != 0,
		})
	}
	return types
}

func (l loader) constants(table string, width target.Size) (constants []NamedConstant) {
	value := l.column(table, "ValueOffset")
	for row, name := range l.rows(table, "NameOffset") {
		constants = append(constants, NamedConstant{Name: name, Value: l.r.IntAt(value.In(row), width)})
	}
	return constants
}
