package render

import (
	"cmp"
	"fmt"

	"github.com/jsa-tools/jsa/internal/analysis/whatis"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
)

// Place writes what lies at an address, and then its mapping.
func Place(p *Page, place whatis.Place) {
	switch {
	case place.Kind == whatis.Heap:
		p.Linef("%v is in the Java heap, but in no object", place.Address)
	case place.Offset == 0:
		p.Linef("%v is the start of %s%s", place.Address, thingAt(place), partAt(place))
	default:
		p.Linef("%v is at offset %d in %s at %v%s", place.Address, place.Offset, thingAt(place), place.Start, partAt(place))
	}
	if m := place.Mapping; m.End != 0 {
		p.Linef("mapping: %v-%v %s %s", m.Start, m.End, m.Permissions, cmp.Or(m.Path, "anonymous"))
	}
}

func thingAt(p whatis.Place) string {
	switch p.Kind {
	case whatis.Object:
		if p.Mirrors != "" {
			return "the Class object of " + p.Mirrors
		}
		return "the " + p.Class + " object"
	case whatis.Class:
		return "the class " + p.Class
	case whatis.Method:
		if p.BCI != nil {
			return "the bytecode of " + p.Class + "." + p.Method
		}
		return "the method " + p.Class + "." + p.Method
	case whatis.Compiled:
		return "the compiled code of " + p.Class + "." + p.Method
	case whatis.Interpreter:
		if p.Name == "" {
			return "the interpreter"
		}
		return `the interpreter's code for "` + p.Name + `"`
	case whatis.Stub:
		return `the stub "` + p.Name + `"`
	case whatis.Stack:
		return fmt.Sprintf(`the stack of the thread "%s" (tid %d)`, p.Name, p.TID)
	case whatis.Library:
		return cmp.Or(p.Symbol, "the library "+p.Mapping.Path)
	}
	if p.Size != 0 {
		return "the malloc chunk of " + Bytes(p.Size)
	}
	return cmp.Or(regionThings[p.Part], "the mapping")
}

var regionThings = map[regions.Kind]string{
	regions.Metaspace: "the metaspace", regions.CDS: "the class archive", regions.GC: "the collector's tables",
	regions.MallocUsed: "malloc's memory", regions.MallocFree: "the free memory of malloc",
}

var stackThings = map[string]string{regions.NativeStacks: "the stack of a thread that runs no Java", regions.CachedStacks: "the stack of a thread that has ended"}

func partAt(p whatis.Place) string {
	switch {
	case p.Field != "":
		return ": the field " + p.Field
	case p.Index != nil:
		return fmt.Sprintf(": element %d", *p.Index)
	case p.Part == regions.Stacks:
		return ": " + stackThings[p.Name]
	case p.Kind == whatis.Mapped && p.Name != "":
		return ": " + p.Name
	}
	return ""
}
