// Package cputime divides the CPU time of a running JVM among its threads and their kinds, with no stop.
package cputime

import (
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
)

// Kind says whose work a thread does.
type Kind string

// A Java thread is one whatever it runs, native code too. A Native thread is one that the JVM does not know.
const (
	Java     Kind = "java"
	GC       Kind = "gc"
	Compiler Kind = "compiler"
	VM       Kind = "vm"
	Native   Kind = "native"
)

// Kinds has them all, in the order in which they are shown.
var Kinds = []Kind{Java, GC, Compiler, VM, Native}

// Thread is a thread of the kernel, over one interval.
type Thread struct {
	// Name is the full name of a Java thread, and for any other the JVM's or else the kernel's.
	Name string
	// NativeID is the id in the JVM's pid namespace, as in a thread dump, and Task the id in the caller's.
	NativeID int
	Task     procfs.PID
	Kind     Kind
	// CPU is the time used in the interval, and Lifetime that since the thread began.
	CPU, Lifetime time.Duration
	// Java is nil unless the JVM lists the thread, as it does those of Java and of the compilers.
	Java *hotspot.Thread
}

// Interval is the time between two readings.
type Interval struct {
	Elapsed time.Duration
	// Threads has all that are alive at the end.
	Threads []Thread
	// Total is the time of the whole process: that of Threads, and Ended, which is that of the threads that are gone.
	Total, Ended time.Duration
	// ByKind sums to Total. It is finer than Threads: the VM thread works for the collector at some times and not at others.
	ByKind map[Kind]time.Duration
	// VM is the view from which the threads were read, with what that has cached.
	VM *hotspot.VM
}
