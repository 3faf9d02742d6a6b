package render

import (
	"cmp"
	"fmt"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
)

// nativeText says where a frame that is not Java's lies.
func nativeText(f *stack.Frame) string {
	n := f.Native
	switch {
	case n.Signal != "":
		return fmt.Sprintf("<the handler of %s was called here>", n.Signal)
	case f.Kind == "stub":
		return f.Method + " (generated code)"
	case f.Method != "":
		return fmt.Sprintf("%s+%#x (%s)", f.Method, n.Offset, n.Library)
	case n.Library != "":
		return fmt.Sprintf("?? (%s+%#x)", n.Library, n.Offset)
	}
	return "??"
}

func (d threadDump) nativeFrame(f *stack.Frame) {
	switch {
	case f.Kind == "cut" && f.Native.LeftOut > 0:
		d.Linef("\t(%s native frames are left out here)", Thousands(f.Native.LeftOut))
		return
	case f.Kind == "cut":
		d.Linef("\t(the native frames from here on are left out)")
		return
	}
	doubt := ""
	if f.Uncertain {
		doubt = " (guessed)"
	}
	d.Linef("\t%s %s%s", wide(f.Native.PC), nativeText(f), doubt)
}

func (d threadDump) vmThreads() {
	for _, t := range d.VMThreads {
		switch {
		case t.Record == 0:
			d.Linef(`"%s" %s`, t.Name, d.nativeID(t.NativeID))
		case d.Release >= sinceSpacedStackPointer:
			d.Linef(`"%s" %stid=%s %s %s  `, t.Name, d.usage(t.NativeID), wide(t.Record), d.nativeID(t.NativeID), t.Status)
		default:
			d.Linef(`"%s" %stid=%s %s %s `, t.Name, d.usage(t.NativeID), wide(t.Record), d.nativeID(t.NativeID), t.Status)
		}
		for _, f := range t.Frames {
			d.nativeFrame(f)
		}
		d.Linef("")
	}
}

func (d threadDump) crash() {
	c := d.Crash
	if c == nil {
		return
	}
	where := ""
	if c.Address != nil {
		where = fmt.Sprintf(" at address %v", *c.Address)
	}
	d.Linef(`The JVM was ended by %s%s, in thread "%s" (%d)`, c.Signal, where, c.Thread, c.NativeID)
	d.Linef("  %s: %s", wide(c.PC), cmp.Or(c.Instruction, "no instruction can be read here"))
	if f := c.Frame; f != nil && f.Native != nil {
		d.Linef("  in %s", nativeText(f))
	} else if f != nil {
		d.Linef("  in %s.%s(%s), %s", f.Class, f.Method, place(f), f.Kind)
	}
	d.Linef("")
}
