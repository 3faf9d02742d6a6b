package stack

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/target"
)

// Crash is the signal that ended the JVM whose core this is.
type Crash struct {
	Signal string `json:"signal"`
	// Code is the kernel's si_code. Address is where a fault was, and is nil for a signal that was sent or that has none.
	Code    int             `json:"code"`
	Address *target.Address `json:"address,omitempty"`

	Thread   string `json:"thread"`
	NativeID int    `json:"native_id"`
	// Instruction is empty if there is none to read at PC. Frame is nil where it is not known.
	PC          target.Address `json:"pc"`
	Instruction string         `json:"instruction"`
	Frame       *Frame         `json:"frame,omitempty"`

	// record is the thread's JavaThread, if it has one, and from the frames from the crash on.
	record target.Address
	from   []native.Frame
}

// signalNames is by the numbers of Linux, wherever the core is read.
var signalNames = strings.Fields(`HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT
	CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS`)

func isFault(signal int) bool {
	return slices.Contains([]string{"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP"}, signalName(signal))
}

func signalName(number int) string {
	if number < 1 || number > len(signalNames) {
		return fmt.Sprintf("signal %d", number)
	}
	return "SIG" + signalNames[number-1]
}

// newCrash looks behind the core's own signal. HotSpot catches a fault, writes its report and then
// aborts, all inside the handler. Writing the report can fault again, so the outermost is the cause.
func newCrash(t target.Target, last target.Signal, registers *target.Registers, frames []native.Frame) *Crash {
	cause, from := native.Signal{Number: last.Number, Code: last.Code, Address: last.Address, PC: registers.PC}, frames
	for i, f := range frames {
		if f.Signal != nil && isFault(f.Signal.Number) {
			cause, from = *f.Signal, frames[i+1:]
		}
	}
	c := &Crash{Signal: signalName(cause.Number), Code: cause.Code, NativeID: last.Thread, PC: cause.PC, Instruction: native.Instruction(t, cause.PC), from: from}
	// The kernel sends a signal of its own, with no address, when it finds no room for a handler's frame
	// or the processor does not say where a fault was.
	const sentByKernel = 0x80
	if isFault(cause.Number) && cause.Code > 0 && cause.Code != sentByKernel {
		c.Address = &cause.Address
	}
	return c
}

func (c *Crash) name(libraries *native.Libraries, d *Dump) {
	for _, t := range d.Threads {
		if !t.Virtual && t.VM.Address == c.record {
			c.Thread, c.NativeID = t.Name, t.NativeID
		}
	}
	if len(c.from) == 0 || c.from[0].PC != c.PC {
		return
	}
	if call := c.from[0].Java; call != nil {
		m := call.Method
		c.Frame = &Frame{Class: m.Class.Name, Method: m.Name, Line: m.Line(call.BCI), File: m.SourceFile, Kind: "interpreted", Uncertain: true}
		if call.Compiled {
			c.Frame.Kind = "compiled"
		}
	} else {
		c.Frame = nativeFrame(libraries, c.from[0])
	}
}
