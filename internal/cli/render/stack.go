package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// The first releases whose jstack prints each of these.
const (
	sinceRelockLine         = 17
	sinceSpacedStackPointer = 10
	sinceThreadTimes        = 11
	sinceSpacedDeadlocks    = 17
	sinceDecimalNativeID    = 19
	sinceMountedInCarrier   = 24
	sinceBareTitle          = 26
)

type threadDump struct {
	*Page
	stack.Dump
	// owners is those of the group that is being written.
	owners []*stack.Thread
}

// Stack writes the dump of `jstack`, in the form of the target's JDK. What jstack has no words
// for goes on lines of its own, which start with neither "at" nor "-", so that parsers skip them.
func Stack(p *Page, dump stack.Dump) {
	d := threadDump{Page: p, Dump: dump}
	if !d.Time.IsZero() {
		p.Linef("%s", d.Time.Format(time.DateTime))
	}
	if d.Release < sinceBareTitle {
		p.Linef("Full thread dump %s:", d.VM)
	} else {
		p.Linef("Full thread dump %s", d.VM)
	}
	p.Linef("")
	d.crash()
	d.contention()
	if d.Groups == nil {
		for _, t := range d.Threads {
			d.thread(t)
		}
	}
	for _, g := range d.Groups {
		d.group(g)
	}
	d.vmThreads()
	d.references()
	d.deadlocks()
}

func (d threadDump) thread(t *stack.Thread) {
	d.Linef("%s", d.heading(t))
	if t.OutOfMemory {
		d.Linef("   This thread was throwing OutOfMemoryError")
	}
	if t.Mounted != nil {
		d.Linef("   Carrying virtual thread #%d", t.Mounted.ID)
	} else {
		d.state(t)
	}
	d.frames(t)
	if t.Mounted != nil && (d.Release >= sinceMountedInCarrier || d.WithLocals) && !d.WithVirtual {
		d.Linef("   Mounted virtual thread #%d", t.Mounted.ID)
		d.frames(t.Mounted)
	}
	d.Linef("")
	if !d.WithLocks {
		return
	}
	d.Linef("   Locked ownable synchronizers:")
	for _, lock := range t.Synchronizers {
		d.Linef("\t- %s", lockText(lock))
	}
	if len(t.Synchronizers) == 0 {
		d.Linef("\t- None")
	}
	d.Linef("")
}

func (d threadDump) heading(t *stack.Thread) string {
	var line strings.Builder
	add := func(format string, args ...any) { fmt.Fprintf(&line, format, args...) }
	if add(`"%s" #%d `, t.Name, t.ID); t.Virtual {
		// Parsers know a thread by these keys. It has no JavaThread, so its object stands in.
		add("virtual daemon prio=%d tid=%s nid=0 %s", t.Priority, wide(t.Object), virtualStatus(t))
		return line.String()
	}
	if d.Release >= sinceDecimalNativeID && t.VM.Address != 0 {
		add("[%d] ", t.NativeID)
	}
	if t.Daemon {
		add("daemon ")
	}
	add("prio=%d ", t.Priority)
	if t.VM.Address == 0 {
		// A heap dump has only the object.
		add("tid=%s nid=0 %s", wide(t.Object), virtualStatus(t))
		return line.String()
	}
	add("%s", d.usage(t.NativeID))
	if add("tid=%s ", wide(t.VM.Address)); t.Mounted == nil {
		add("%s %s ", d.nativeID(t.NativeID), t.Status)
	}
	if d.Release >= sinceSpacedStackPointer {
		add(" ")
	}
	const pageSize = 4096
	add("[%s]", wide(t.VM.Anchor.SP&^(pageSize-1)))
	return line.String()
}

// usage is empty, or ends in a space.
func (d threadDump) usage(nativeID int) string {
	usage, known := d.Usage[nativeID]
	switch {
	case !known:
		return ""
	case d.Release < sinceThreadTimes:
		return fmt.Sprintf("os_prio=%d ", usage.Nice)
	}
	return fmt.Sprintf("os_prio=%d cpu=%.2fms elapsed=%.2fs ", usage.Nice, usage.CPUMillis, usage.ElapsedSeconds)
}

func (d threadDump) nativeID(id int) string {
	if d.Release >= sinceDecimalNativeID {
		return fmt.Sprintf("nid=%d", id)
	}
	return fmt.Sprintf("nid=%#x", id)
}

func virtualStatus(t *stack.Thread) string {
	switch {
	case t.State == "RUNNABLE":
		return "runnable"
	case t.State == "BLOCKED":
		return "waiting for monitor entry"
	case t.Detail == "on object monitor":
		return "in Object.wait()"
	}
	return "waiting on condition"
}

func (d threadDump) state(t *stack.Thread) { d.Linef("   java.lang.Thread.State: %s", stateText(t)) }

func stateText(t *stack.Thread) string {
	if t.Detail == "" {
		return t.State
	}
	return t.State + " (" + t.Detail + ")"
}

func (d threadDump) frames(t *stack.Thread) {
	firstJava, folds := firstJavaFrame(t), d.Recursions(t)
	for i, f := range t.Frames {
		if len(folds) > 0 && i >= folds[0].First {
			if i == folds[0].End-1 {
				d.recursion(folds[0])
				folds = folds[1:]
			}
			continue
		}
		if f.Native != nil {
			d.nativeFrame(f)
			continue
		}
		d.Linef("\tat %s", callText(f))
		if i == firstJava && t.Awaits != nil {
			if d.wait(t.Awaits); t.Awaits.Kind != stack.OnMonitor || t.Awaits.Reentering {
				d.heldBy()
			}
		}
		for _, m := range f.Monitors {
			if d.Linef("\t- %s %s", m.State, lockText(m.Lock)); m.State == stack.Entering {
				d.heldBy()
			}
		}
		if f.Uncertain {
			d.Linef("\t(stopped while running: the frame above is approximate)")
		}
		d.locals(f.Locals)
	}
	if t.Unreadable != "" {
		d.Linef("\t(incomplete: %s)", t.Unreadable)
	}
}

func (d threadDump) wait(w *stack.Wait) {
	switch {
	case w.Kind == stack.Parked:
		d.Linef("\t- parking to wait for  %s", lockText(w.Lock))
	case w.Kind == stack.ClassInit:
		d.Linef("\t- waiting on the Class initialization monitor for %s", w.MirrorOf)
	case w.Reentering && d.Release >= sinceRelockLine:
		d.Linef("\t- waiting to re-lock in wait() %s", lockText(w.Lock))
	case w.Reentering, w.Kind == stack.InWait:
		d.Linef("\t- waiting on %s", lockText(w.Lock))
	}
}

func firstJavaFrame(t *stack.Thread) int {
	return slices.IndexFunc(t.Frames, func(f *stack.Frame) bool { return f.Native == nil })
}

func callText(f *stack.Frame) string { return f.Class + "." + f.Method + "(" + place(f) + ")" }

func place(f *stack.Frame) string {
	source := cmp.Or(f.File, "Unknown Source")
	if f.Line == hotspot.NativeLine {
		source = "Native Method"
	} else if f.File != "" && f.Line >= 0 {
		source += ":" + strconv.Itoa(f.Line)
	}
	if f.Module != "" {
		return f.Module + "/" + source
	}
	return source
}

func wide(a target.Address) string { return fmt.Sprintf("0x%016x", uint64(a)) }

func lockText(l stack.Lock) string {
	address := wide(l.Address)
	if l.Varies {
		address = "various"
	}
	switch {
	case l.Address == 0:
		return "<no object reference available>"
	case l.MirrorOf != "":
		return fmt.Sprintf("<%s> (a java.lang.Class for %s)", address, l.MirrorOf)
	}
	return fmt.Sprintf("<%s> (a %s)", address, l.Class)
}

func (d threadDump) references() {
	switch {
	case d.JNI == nil:
		return
	case d.JNI.Weak < 0:
		d.Linef("JNI global references: %d", d.JNI.Strong)
	default:
		d.Linef("JNI global refs: %d, weak refs: %d", d.JNI.Strong, d.JNI.Weak)
	}
	d.Linef("")
}

func (d threadDump) cycleEdge(w *stack.Wait) {
	switch w.Kind {
	case stack.Parked:
		d.Linef("  waiting for ownable synchronizer %s, (a %s),", wide(w.Address), w.Class)
	case stack.ClassInit:
		d.Linef("  waiting for the Class initialization monitor for %s,", w.MirrorOf)
	default:
		d.Linef("  waiting to lock monitor %s (object %s, a %s),", wide(w.Monitor.Address), wide(w.Address), w.Class)
	}
	if d.Linef(`  which is held by "%s"`, w.OwnerName); w.HoldsReadLock {
		d.Linef("  (it holds the read lock, which cannot be upgraded to the write lock)")
	}
}

func (d threadDump) deadlocks() {
	// These threads have been shown in full.
	d.WithLocals = false
	for _, cycle := range d.Deadlocks {
		d.Linef("")
		d.Linef("Found one Java-level deadlock:")
		d.Linef("=============================")
		for i, t := range cycle {
			d.Linef(`"%s":`, t.Label())
			d.cycleEdge(t.Awaits)
			if d.Release >= sinceSpacedDeadlocks || i == len(cycle)-1 {
				d.Linef("")
			}
		}
		d.Linef("Java stack information for the threads listed above:")
		d.Linef("===================================================")
		for _, t := range cycle {
			d.Linef(`"%s":`, t.Label())
			d.frames(t)
		}
	}
	if n := len(d.Deadlocks); n > 0 {
		d.Linef("")
		d.Linef("Found %d deadlock%s.", n, strings.Repeat("s", min(n-1, 1)))
		d.Linef("")
	}
}
