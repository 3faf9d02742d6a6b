package hotspot

import (
	"math"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Flag is a -XX option as it stood when the JVM was opened.
type Flag struct {
	Name string
	// Type is HotSpot's name for it: bool, int, uint, intx, uintx, uint64_t, size_t, double, ccstr or ccstrlist.
	Type string
	// Value is in the form that the command line takes; a bool is "true" or "false".
	Value  string
	Origin Origin
	// OnCommandLine is set when the user gave the flag, even if the JVM then overrode it.
	OnCommandLine bool
	// DebugOnly is set for a flag that only a debug build has. In this JVM it is a constant, which is never printed.
	DebugOnly bool
}

// Origin says what gave a flag its value.
type Origin string

// The origins that callers tell apart. origins lists the rest.
const (
	OriginDefault     Origin = "default"
	OriginCommandLine Origin = "command line"
	OriginErgonomic   Origin = "ergonomic"
)

// These are indexed by HotSpot's enums, which are the same in every release that has them.
var (
	origins   = []Origin{OriginDefault, OriginCommandLine, "environment", "config file", "management", OriginErgonomic, "attach", "internal", "jimage"}
	flagTypes = []string{"bool", "int", "uint", "intx", "uintx", "uint64_t", "size_t", "double", "ccstr", "ccstrlist"}
)

const (
	// oldOriginMask is for the releases before JDK 17, which do not export it.
	oldOriginMask = 0xF
	maxFlags      = 1 << 14
)

type flagEntries struct {
	Table         vmstructs.Static   `vm:"JVMFlag::flags|Flag::flags" kind:"pointer"`
	Count         vmstructs.Static   `vm:"JVMFlag::numFlags|Flag::numFlags" kind:"integer"`
	Size          target.Size        `vm:"JVMFlag|Flag"`
	Name          vmstructs.Field    `vm:"JVMFlag::_name|Flag::_name|Flag::name" kind:"pointer"`
	Address       vmstructs.Field    `vm:"JVMFlag::_addr|Flag::_addr|Flag::addr" kind:"pointer"`
	Type          vmstructs.Field    `vm:"JVMFlag::_type|Flag::_type|Flag::type" kind:"pointer|integer"`
	Bits          vmstructs.Field    `vm:"JVMFlag::_flags|Flag::_flags|Flag::origin" kind:"integer"`
	OriginMask    vmstructs.Constant `vm:"JVMFlag::VALUE_ORIGIN_MASK,optional"`
	OnCommandLine vmstructs.Constant `vm:"JVMFlag::WAS_SET_ON_COMMAND_LINE,optional"`
}

func (vm *VM) readFlags(r *vmstructs.Reader) {
	e := bind[flagEntries](vm, r)
	typeIsEnum := e.Type.Kind == vmstructs.Integer
	table, debugKinds := r.StaticPointer(e.Table), vm.debugFlagKinds()
	count := r.Limit("flags", r.StaticInt(e.Count), maxFlags)
	vm.flags = make([]Flag, 0, count)
	for i := range count {
		entry := table.Add(target.Size(i) * e.Size)
		flag := Flag{Name: r.CString(r.Pointer(entry, e.Name))}
		value := r.Pointer(entry, e.Address)
		if flag.Name == "" || value == 0 {
			continue
		}
		if typeIsEnum {
			flag.Type = nameOrNumber(flagTypes, r.Uint(entry, e.Type))
		} else {
			flag.Type = r.CString(r.Pointer(entry, e.Type))
		}
		bits := r.UintAt(e.Bits.In(entry), 4)
		flag.Origin = nameOrNumber(origins, bits&uint64(e.OriginMask.Or(oldOriginMask)))
		flag.OnCommandLine = flag.Origin == OriginCommandLine || bits&uint64(e.OnCommandLine.Value) != 0
		flag.DebugOnly = bits&debugKinds != 0
		flag.Value = flagValue(r, flag.Type, value, vm.Target.Arch().PointerSize())
		vm.flags = append(vm.flags, flag)
	}
	vm.flagByName = make(map[string]*Flag, len(vm.flags))
	for i, flag := range vm.flags {
		vm.flagByName[flag.Name] = &vm.flags[i]
	}
}

// debugFlagKinds returns the bits, which are not exported, of the kinds of flags that this build lacks.
func (vm *VM) debugFlagKinds() uint64 {
	const notProduct, develop = 1 << 8, 1 << 9
	switch {
	case strings.Contains(vm.Version.Release, "debug"):
		return 0
	case vm.Version.Feature >= sinceOneDebugFlagKind:
		return develop >> 1
	}
	return notProduct | develop
}

func nameOrNumber[S ~string](names []S, n uint64) S {
	if n < uint64(len(names)) {
		return names[n]
	}
	return S(strconv.FormatUint(n, 10))
}

func flagValue(r *vmstructs.Reader, typ string, at target.Address, word target.Size) string {
	switch typ {
	case "bool":
		return strconv.FormatBool(r.UintAt(at, 1) != 0)
	case "int":
		return strconv.FormatInt(r.IntAt(at, 4), 10)
	case "uint":
		return strconv.FormatUint(r.UintAt(at, 4), 10)
	case "intx":
		return strconv.FormatInt(r.IntAt(at, word), 10)
	case "uintx", "size_t":
		return strconv.FormatUint(r.UintAt(at, word), 10)
	case "uint64_t":
		return strconv.FormatUint(r.UintAt(at, 8), 10)
	case "double":
		return strconv.FormatFloat(math.Float64frombits(r.UintAt(at, 8)), 'f', -1, 64)
	case "ccstr", "ccstrlist":
		return r.CString(r.PointerAt(at))
	}
	return ""
}

// Flags lists every flag, in the JVM's order. The caller must not change the slice.
func (vm *VM) Flags() []Flag { return vm.flags }

// Flag looks up one flag.
func (vm *VM) Flag(name string) (flag Flag, exists bool) {
	if f := vm.flagByName[name]; f != nil {
		return *f, true
	}
	return Flag{}, false
}

// BoolFlag reports whether a flag exists and is on.
func (vm *VM) BoolFlag(name string) bool {
	flag, _ := vm.Flag(name)
	return flag.Value == "true"
}

// UintFlag returns a flag's value, or 0 if it does not exist or is no such number.
func (vm *VM) UintFlag(name string) uint64 {
	flag, _ := vm.Flag(name)
	n, _ := strconv.ParseUint(flag.Value, 10, 64)
	return n
}
