package e2e

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// alteredJVM is a fixture whose account of itself is rewritten, so that it stands in for a release that is not at hand.
// The JVM never reads its own tables, so it runs on as before. Each change lasts until the end of the test that made it.
type alteredJVM struct {
	*jvmtest.JVM
	// tables is as it was before any change.
	tables  *vmstructs.Tables
	process *ptrace.Process
	memory  *os.File
	symbols map[string]target.Address
}

func alter(t *testing.T, vm *jvmtest.JVM) *alteredJVM {
	t.Helper()
	a := &alteredJVM{JVM: vm, symbols: map[string]target.Address{}}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var err error
	a.process, err = ptrace.Open(procfs.PID(vm.PID))
	must(err)
	t.Cleanup(func() { _ = a.process.Close() })
	a.tables, err = vmstructs.Load(a.process)
	must(err)
	a.memory, err = os.OpenFile(fmt.Sprintf("/proc/%d/mem", vm.PID), os.O_RDWR, 0)
	must(err)
	t.Cleanup(func() { _ = a.memory.Close() })
	library, err := elf.Open(a.tables.Library.First.Path)
	must(err)
	defer func() { _ = library.Close() }()
	symbols, err := library.DynamicSymbols()
	must(err)
	for _, s := range symbols {
		a.symbols[s.Name] = target.Address(s.Value).Add(a.tables.Library.Bias)
	}
	return a
}

func (a *alteredJVM) word(at target.Address) target.Address {
	return vmstructs.NewReader(a.process, 8).PointerAt(at)
}

func (a *alteredJVM) write(t *testing.T, at target.Address, width int, value uint64) {
	t.Helper()
	old := make([]byte, width)
	if err := a.process.Read(old, at); err != nil {
		t.Fatal(err)
	}
	if _, err := a.memory.WriteAt(binary.LittleEndian.AppendUint64(nil, value)[:width], int64(at)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = a.memory.WriteAt(old, int64(at)) })
}

func (a *alteredJVM) cell(t *testing.T, table string, row int, column string) target.Address {
	t.Helper()
	if row < 0 {
		t.Fatalf("the table of %ss has no such row", table)
	}
	variable := func(name string) target.Address { return a.word(a.symbols["gHotSpotVM"+table+name]) }
	return variable("s") + target.Address(row)*variable("EntryArrayStride") + variable("Entry"+column+"Offset")
}

func (a *alteredJVM) memberCell(t *testing.T, name, column string) target.Address {
	t.Helper()
	return a.cell(t, "Struct", slices.IndexFunc(a.tables.Members, func(m vmstructs.Member) bool { return m.Owner+"::"+m.Name == name }), column)
}

func (a *alteredJVM) setRelease(t *testing.T, release int) {
	t.Helper()
	a.write(t, a.tables.Static("Abstract_VM_Version::_vm_major_version").Address, 4, uint64(release))
}

// setType gives a member a type that another one has.
func (a *alteredJVM) setType(t *testing.T, member, typeName string) {
	t.Helper()
	other := a.cell(t, "Struct", slices.IndexFunc(a.tables.Members, func(m vmstructs.Member) bool { return m.Type == typeName }), "TypeString")
	a.write(t, a.memberCell(t, member, "TypeString"), 8, uint64(a.word(other)))
}

func (a *alteredJVM) setOffset(t *testing.T, member string, offset target.Size) {
	t.Helper()
	a.write(t, a.memberCell(t, member, "Offset"), 8, uint64(offset))
}

func (a *alteredJVM) setConstant(t *testing.T, name string, value int64) {
	t.Helper()
	row := slices.IndexFunc(a.tables.Constants, func(c vmstructs.NamedConstant) bool { return c.Name == name })
	// The long constants follow the others.
	for ints := range row + 1 {
		if a.word(a.cell(t, "IntConstant", ints, "Name")) == 0 {
			a.write(t, a.cell(t, "LongConstant", row-ints, "Value"), 8, uint64(value))
			return
		}
	}
	a.write(t, a.cell(t, "IntConstant", row, "Value"), 4, uint64(value))
}
