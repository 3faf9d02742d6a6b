package attach

import (
	"sync"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/target"
)

// libraries finds the unwind tables of a target's native code when they are first needed.
type libraries func() (*native.Libraries, error)

// openVM gives the JVM's stack walks a way through native frames.
func openVM(t target.Target) (*hotspot.VM, error) {
	vm, err := hotspot.Open(t)
	if err == nil {
		vm.Native = libraries(sync.OnceValues(func() (*native.Libraries, error) { return native.Load(t) }))
	}
	return vm, err
}

// Prepare implements hotspot.NativeUnwinder.
func (load libraries) Prepare() { _, _ = load() }

// Leave implements hotspot.NativeUnwinder.
func (load libraries) Leave(mem target.Memory, regs *target.Registers, generated func(target.Address) bool) (*target.Registers, bool) {
	l, err := load()
	if err != nil {
		return nil, false
	}
	return l.Leave(mem, regs, generated)
}
