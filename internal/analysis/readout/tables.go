package readout

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Tables is the result of `jsa vmstructs`, in order of name.
type Tables struct {
	Types     []Type     `json:"types"`
	Constants []Constant `json:"constants"`
}

// Type is a C++ type, with the members that it declares. Its size is 0 where only members are exported.
type Type struct {
	Name   string      `json:"name"`
	Super  string      `json:"super,omitzero"`
	Size   target.Size `json:"size"`
	Fields []Member    `json:"fields"`
}

// Member has an offset, or an address if it is static.
type Member struct {
	Name    string         `json:"name"`
	Type    string         `json:"type"`
	Static  bool           `json:"static"`
	Offset  *target.Size   `json:"offset,omitzero"`
	Address target.Address `json:"address,omitzero"`
}

// Constant is an integer constant.
type Constant struct {
	Name  string `json:"name"`
	Value Scalar `json:"value"`
}

// ReadTables gives the type of exactly this name, or else the types that fit it as a pattern, with their constants.
func ReadTables(t *vmstructs.Tables, p Pattern) (tables Tables, err error) {
	types := map[string]Type{}
	for _, typ := range t.Types {
		types[typ.Name] = Type{Name: typ.Name, Super: typ.Super, Size: typ.Size}
	}
	for _, m := range t.Members {
		member := Member{Name: m.Name, Type: m.Type, Static: m.IsStatic, Address: m.Address}
		if !m.IsStatic {
			member.Offset, member.Address = &m.Offset, 0
		}
		owner := types[m.Owner]
		owner.Name, owner.Fields = m.Owner, append(owner.Fields, member)
		types[m.Owner] = owner
	}
	fits, exact := p.Matcher(), strings.TrimSpace(string(p))
	if _, exists := types[exact]; exists && exact != "" {
		fits = func(name string) bool { return name == exact || strings.HasPrefix(name, exact+"::") }
	}
	for _, name := range slices.Sorted(maps.Keys(types)) {
		if fits(name) {
			tables.Types = append(tables.Types, types[name])
		}
	}
	for _, c := range t.Constants {
		if fits(c.Name) {
			tables.Constants = append(tables.Constants, Constant{c.Name, number(c.Value)})
		}
	}
	slices.SortStableFunc(tables.Constants, func(a, b Constant) int { return cmp.Compare(a.Name, b.Name) })
	return tables, p.Check(len(tables.Types)+len(tables.Constants), "exported type or constant")
}
