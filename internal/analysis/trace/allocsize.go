package trace

import (
	"slices"

	"github.com/cilium/ebpf/asm"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type objectEntries struct {
	Class      vmstructs.Field  `vm:"oopDesc::_metadata._klass" kind:"pointer"`
	Layout     vmstructs.Field  `vm:"Klass::_layout_helper" kind:"integer"`
	KlassBase  vmstructs.Static `vm:"CompressedKlassPointers::_narrow_klass._base|Universe::_narrow_klass._base" kind:"pointer"`
	KlassShift vmstructs.Static `vm:"CompressedKlassPointers::_narrow_klass._shift|Universe::_narrow_klass._shift" kind:"integer"`
}

// objectPassers is the functions of JDK 8 to 17 that are given a new object, and next its size in words.
var objectPassers = []struct {
	name   string
	object int
}{
	{"_ZN13SharedRuntime19dtrace_object_allocEP7oopDesci", 0},
	{"_ZN13SharedRuntime24dtrace_object_alloc_baseEP6ThreadP7oopDesci", 1},
}

// measuredAllocations returns sites at which the object is known, and code that works out its name and size.
// That reads the JVM's settings as it runs, since a JVM that is starting has not chosen them yet.
func measuredAllocations(s *Session, probe Probe) (sites []uprobe.Site, fetch asm.Instructions, ok bool) {
	var arguments []int
	for _, passer := range objectPassers {
		function, found := s.Library.Function(passer.name)
		entry, err := s.Library.Entry(function)
		if !found || err != nil {
			return nil, nil, false
		}
		// One function calls the other unless that is inlined, so only those that hold the probe count.
		if !s.hasNotes() || slices.ContainsFunc(probe.points(), func(p uprobe.Point) bool { return p.Site.Offset-entry.Offset < function.Size }) {
			sites, arguments = append(sites, entry), append(arguments, passer.object)
		}
	}
	variable := func(name string, size target.Size) uprobe.Operand {
		symbols := s.Library.Symbols()
		if i := slices.IndexFunc(symbols, func(s uprobe.Symbol) bool { return s.Name == name }); i >= 0 {
			return uprobe.Constant(int64(symbols[i].Address.Add(s.Tables.Library.Bias))).Load(0, size)
		}
		return uprobe.Operand{}
	}
	compressed, alignment := variable("UseCompressedClassPointers", 1), variable("ObjectAlignmentInBytes", 4)
	e, err := vmstructs.Bind[objectEntries](s.Tables)
	if err != nil || s.namesErr != nil || len(sites) == 0 || !compressed.Known() || !alignment.Known() {
		return nil, nil, false
	}

	// Klass::_layout_helper is an instance's size, or, when negative, an array's header size and the log of its elements'.
	const slowPathBit, headerShift, byteMask, logOfWord = 1, 16, 0xFF, 3
	// The registers for the name are free until the end.
	const object, klass, atWords = nameAt, nameLength, atKey
	static := func(v vmstructs.Static, size target.Size) uprobe.Operand {
		return uprobe.Constant(int64(v.Address)).Load(0, size)
	}
	// read leaves in R0 the bytes at an offset from a register, or goes to fail.
	read := func(base asm.Register, offset target.Size, size asm.Size, fail string) asm.Instructions {
		return append(onStack(asm.R1, -uprobe.Scratch), asm.Mov.Imm(asm.R2, int32(size.Sizeof())), asm.Mov.Reg(asm.R3, base), asm.Add.Imm(asm.R3, int32(offset)),
			asm.FnProbeReadUser.Call(), asm.JNE.Imm(asm.R0, 0, fail), asm.LoadMem(asm.R0, asm.RFP, -uprobe.Scratch, size))
	}
	return sites, slices.Concat(
		uprobe.PerSite("alloc.site", len(sites), func(i int) asm.Instructions {
			return slices.Concat(uprobe.Argument(arguments[i]).Fetch(object, allocLost), uprobe.Argument(arguments[i]+1).As(4, false).Fetch(asm.R0, allocLost),
				asm.Instructions{asm.StoreMem(asm.RFP, atWords, asm.R0, asm.DWord)})
		}),
		// This also moves object past the class word, to where an array has its length.
		compressed.Fetch(asm.R0, allocLost), asm.Instructions{asm.JEq.Imm(asm.R0, 0, "alloc.wide")},
		read(object, e.Class.Offset, asm.Word, allocLost), asm.Instructions{asm.Mov.Reg(klass, asm.R0)},
		static(e.KlassShift, 1).Fetch(asm.R0, allocLost), asm.Instructions{asm.LSh.Reg(klass, asm.R0)},
		static(e.KlassBase, pointerSize).Fetch(asm.R0, allocLost),
		asm.Instructions{asm.Add.Reg(klass, asm.R0), asm.Add.Imm(object, int32(e.Class.Offset)+4), asm.Ja.Label("alloc.klass"), uprobe.Label("alloc.wide")},
		read(object, e.Class.Offset, asm.DWord, allocLost),
		asm.Instructions{asm.Mov.Reg(klass, asm.R0), asm.Add.Imm(object, int32(e.Class.Offset+pointerSize)), uprobe.Label("alloc.klass")},

		read(klass, e.Layout.Offset, asm.Word, allocLost),
		asm.Instructions{
			asm.Mov.Reg(objectBytes, asm.R0), asm.JSLT.Imm32(objectBytes, 0, "alloc.array"),
			asm.And.Imm(asm.R0, slowPathBit), asm.JEq.Imm(asm.R0, 0, "alloc.sized"),
			// Mirrors vary in size. Such objects are made by the JVM's C++ code, which passes the right one.
			asm.LoadMem(objectBytes, asm.RFP, atWords, asm.DWord), asm.LSh.Imm(objectBytes, logOfWord), asm.Ja.Label("alloc.sized"),
			uprobe.Label("alloc.array"),
		},
		read(object, 0, asm.Word, allocLost),
		asm.Instructions{
			asm.Mov.Reg(asm.R1, objectBytes), asm.And.Imm(asm.R1, logOfWord), asm.LSh.Reg(asm.R0, asm.R1),
			asm.RSh.Imm(objectBytes, headerShift), asm.And.Imm(objectBytes, byteMask), asm.Add.Reg(objectBytes, asm.R0),
		},
		alignment.Fetch(asm.R0, allocLost),
		asm.Instructions{asm.Add.Reg(objectBytes, asm.R0), asm.Sub.Imm(objectBytes, 1), asm.Neg.Imm(asm.R0, 0), asm.And.Reg(objectBytes, asm.R0), uprobe.Label("alloc.sized")},

		// A name in a page that is not mapped in is counted under the length 0, and read later.
		read(klass, s.names.Name.Offset, asm.DWord, allocLost), asm.Instructions{asm.Mov.Reg(nameAt, asm.R0), asm.Mov.Imm(nameLength, 0)},
		read(nameAt, s.names.Length.Offset, asm.Half, "alloc.measured"),
		asm.Instructions{asm.Mov.Reg(nameLength, asm.R0), asm.Add.Imm(nameAt, int32(s.names.Body.Offset)).WithSymbol("alloc.measured")},
	), true
}
