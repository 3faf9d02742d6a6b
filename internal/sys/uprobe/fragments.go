package uprobe

import (
	"fmt"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
)

// The fragments here are for callers that bring their own program. Each needs the context in R6,
// and overwrites R0 to R5 and the Scratch bytes of the stack.

// Label is an instruction that does nothing but carry a label.
func Label(name string) asm.Instruction { return asm.Mov.Reg(asm.R6, asm.R6).WithSymbol(name) }

// Exit ends a program. It carries a label.
func Exit(label string) asm.Instructions {
	return asm.Instructions{asm.Mov.Imm(asm.R0, 0).WithSymbol(label), asm.Return()}
}

// threadID puts in dst the id of the thread as its process knows it, inside its pid namespace.
func (t *Tracer) threadID(dst asm.Register) asm.Instructions {
	return asm.Instructions{
		asm.LoadImm(asm.R1, int64(t.namespace.Dev), asm.DWord), asm.LoadImm(asm.R2, int64(t.namespace.Ino), asm.DWord),
		asm.Mov.Reg(asm.R3, asm.RFP), asm.Add.Imm(asm.R3, -Scratch), asm.Mov.Imm(asm.R4, Scratch),
		asm.FnGetNsCurrentPidTgid.Call(),
		asm.LoadMem(dst, asm.RFP, -Scratch, asm.Word),
	}
}

// PerSite runs the block of the site that fired, out of n, and goes on after the last. Its labels start with name.
func PerSite(name string, n int, block func(site int) asm.Instructions) asm.Instructions {
	code := asm.Instructions{asm.Mov.Reg(asm.R1, asm.R6), asm.FnGetAttachCookie.Call()}
	var search func(low, high int)
	search = func(low, high int) {
		if high-low <= 1 {
			code = append(append(code, block(low)...), asm.Ja.Label(name+".end"))
			return
		}
		middle := (low + high) / 2
		upper := fmt.Sprint(name, ".from", middle)
		code = append(code, asm.JGE.Imm(asm.R0, int32(middle), upper))
		search(low, middle)
		code = append(code, Label(upper))
		search(middle, high)
	}
	search(0, n)
	return append(code, Label(name+".end"))
}

// Counter is a number that programs raise, such as that of the events for which there was no room.
type Counter struct{ cell *ebpf.Map }

// NewCounter makes a counter that lives until Close.
func (t *Tracer) NewCounter() (Counter, error) {
	cell, err := t.NewMap(&ebpf.MapSpec{Type: ebpf.Array, KeySize: 4, ValueSize: wordSize, MaxEntries: 1})
	return Counter{cell}, err
}

// Increment adds one, atomically.
func (c Counter) Increment() asm.Instructions { return c.add(1) }

func (c Counter) add(n int32) asm.Instructions {
	return asm.Instructions{asm.LoadMapValue(asm.R1, c.cell.FD(), 0), asm.Mov.Imm(asm.R2, n), asm.StoreXAdd(asm.R1, asm.R2, asm.DWord)}
}

// Value reads the counter.
func (c Counter) Value() (n uint64, err error) {
	err = c.cell.Lookup(uint32(0), &n)
	return n, err
}
