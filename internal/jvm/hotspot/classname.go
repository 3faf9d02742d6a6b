package hotspot

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// JavaName turns a class's symbol into its Java name. The symbol of a hidden class (JDK 15
// and later) ends in "+0x" and an address, and Java shows that plus as a slash.
func JavaName(symbol string) string {
	name := strings.ReplaceAll(symbol, "/", ".")
	if plus := strings.LastIndex(name, "+0x"); plus >= 0 && strings.Trim(name[plus+len("+0x"):], "0123456789abcdef;") == "" {
		return name[:plus] + "/" + name[plus+1:]
	}
	return name
}

type anonymousEntries struct {
	Flags vmstructs.Field    `vm:"InstanceKlass::_misc_flags,optional" kind:"integer"`
	Bit   vmstructs.Constant `vm:"InstanceKlass::_misc_is_anonymous,optional"`
	// JDK 8 exports neither. Its flags are the u2 before this member.
	MinorVersion vmstructs.Field `vm:"InstanceKlass::_minor_version,optional" kind:"integer"`
}

const anonymousBitOfJDK8 = 1 << 3

// anonymousSuffix returns what Java appends to the name of a VM-anonymous class, which
// lambdas were before hidden classes came. Their symbols are not unique.
func (vm *VM) anonymousSuffix(r *vmstructs.Reader, e *klassEntries, c *heap.Class) string {
	flags, bit := e.Anonymous.Flags, uint64(e.Anonymous.Bit.Value)
	if vm.Version.Feature == 8 {
		flags, bit = vmstructs.Field{Offset: e.Anonymous.MinorVersion.Offset - 2, Width: 2}, anonymousBitOfJDK8
	}
	if bit == 0 || r.Uint(c.Address, flags)&bit == 0 {
		return ""
	}
	if vm.Version.Feature >= sinceAnonymousNameByAddress {
		return fmt.Sprintf("/0x%016x", uint64(c.Address))
	}
	// The JVM makes up the mirror's hash when it is first asked for the name. Until then, or
	// while the collector moves the mirror, there is none to show.
	side := vm.Reader()
	mark, err := vm.DecodeMark(side.UintAt(side.PointerAt(target.Address(c.Mirror)), 8))
	if side.Err() != nil || err != nil || mark.Hash == 0 {
		return ""
	}
	return fmt.Sprintf("/%d", mark.Hash)
}
