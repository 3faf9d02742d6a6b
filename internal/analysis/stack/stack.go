// Package stack reads the threads of a JVM: their frames, their locks, and who waits for whom.
package stack

import (
	"fmt"
	"strconv"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/target"
)

// Dump is all threads at one moment.
type Dump struct {
	// Time is zero for a core that does not tell it.
	Time time.Time `json:"time,omitzero"`
	// VM is the JVM's name, version and mode.
	VM      string `json:"vm"`
	Release int    `json:"-"`
	// These say what was asked for.
	WithLocals  bool `json:"-"`
	WithVirtual bool `json:"-"`
	WithLocks   bool `json:"-"`

	Threads []*Thread `json:"threads"`
	// Virtual counts the virtual threads, if there are any and they were not asked for.
	Virtual VirtualCount `json:"virtual_threads,omitzero"`
	// Deadlocks holds each cycle of threads that wait for one another, in the order of waiting.
	Deadlocks [][]*Thread `json:"-"`
	// DeadlockNames is Deadlocks by Label, and DeadlockIDs by ID.
	DeadlockNames [][]string `json:"deadlocks"`
	DeadlockIDs   [][]string `json:"deadlock_ids"`
	// Safepoint is nil unless one is known to be pending.
	Safepoint *Safepoint `json:"pending_safepoint,omitempty"`
	Groups    []Group    `json:"groups,omitzero"`
	// Contended comes with Groups.
	Contended []*Contention  `json:"contended,omitzero"`
	JNI       *JNIReferences `json:"-"`
	// Usage is by NativeID.
	Usage map[int]Usage `json:"usage,omitempty"`

	// VMThreads is the JVM's own and, with native frames, those of libraries. Crash is there for a core that a signal caused.
	VMThreads []*VMThread `json:"vm_threads,omitzero"`
	Crash     *Crash      `json:"crash,omitempty"`
	// unwound holds the mixed stacks, by JavaThread, until they are named.
	unwound map[target.Address][]native.Frame
	// awaited has the locks of Contended.
	awaited map[target.Address]bool
}

// JNIReferences counts the global references of JNI just before the stop. Weak is -1 where the JVM's own dump lacks it.
type JNIReferences struct{ Strong, Weak int }

// Thread is a Java thread.
type Thread struct {
	Name string `json:"name"`
	// State is a constant of java.lang.Thread.State, and Detail what jstack puts in brackets after it.
	State   string `json:"state"`
	Detail  string `json:"state_detail,omitempty"`
	Virtual bool   `json:"virtual"`
	// OutOfMemory is set for the thread whose OutOfMemoryError made the JVM write a heap dump.
	OutOfMemory bool `json:"out_of_memory,omitzero"`
	// ID is what Thread.getId() gives, and NativeID the kernel's id inside the JVM's pid namespace.
	ID       int64    `json:"id,string"`
	NativeID int      `json:"native_id,omitempty"`
	Daemon   bool     `json:"daemon"`
	Priority int      `json:"priority"`
	Frames   []*Frame `json:"frames"`
	// Unreadable says why the frames end early, or why the thread has no name.
	Unreadable string `json:"unreadable,omitempty"`
	// Awaits is the lock that the thread is blocked, waiting or parked on.
	Awaits *Wait `json:"awaits,omitempty"`
	// Synchronizers is the java.util.concurrent locks that the thread owns, where they were searched for.
	Synchronizers []Lock `json:"synchronizers,omitempty"`
	// Mounted is the virtual thread that this one carries, and Carrier the Label of the thread that carries this one.
	Mounted   *Thread `json:"mounted,omitempty"`
	Carrier   string  `json:"carrier,omitempty"`
	CarrierID int64   `json:"carrier_id,omitempty,string"`

	// Status is what the JVM last noted that the thread does, as in "waiting on condition".
	Status string `json:"-"`
	// VM is the JVM's own record, and Object the address of the java.lang.Thread.
	VM     hotspot.Thread `json:"-"`
	Object target.Address `json:"address,omitzero"`
}

// Label is how other records refer to a thread: by its name or, if it has none, as "#ID".
func (t *Thread) Label() string {
	if t.Name == "" {
		return fmt.Sprintf("#%d", t.ID)
	}
	return t.Name
}

// idText is the ID as JSON has it.
func (t *Thread) idText() string { return strconv.FormatInt(t.ID, 10) }

// Frame is one call. Threads share those that have no Monitors, so only a copy of one may be changed.
type Frame struct {
	Class  string `json:"class"`
	Method string `json:"method"`
	// Line is -2 in a native method and -1 where it is not known, as in StackTraceElement.
	Line   int    `json:"line"`
	File   string `json:"file,omitempty"`
	Module string `json:"module,omitempty"`
	// Kind is "interpreted", "compiled" or "inlined"; or "native", "stub" or "cut", with Native set.
	Kind   string  `json:"kind"`
	Native *Native `json:"native,omitempty"`
	// Uncertain is set on the top frame of a thread that was stopped in running Java code.
	Uncertain bool `json:"uncertain,omitempty"`
	// Monitors is in jstack's order, the latest first.
	Monitors []Monitor `json:"monitors,omitempty"`
	// Locals is the arguments and variables in scope, where they were asked for.
	Locals []*inspect.Value `json:"locals,omitzero"`
	// Code is the method of a Java frame.
	Code *hotspot.Method `json:"-"`
}

// Lock is an object that is used as a lock. One that the compiler did away with has no address.
type Lock struct {
	Address target.Address `json:"address"`
	Class   string         `json:"class"`
	// MirrorOf names the class for a java.lang.Class.
	MirrorOf string `json:"mirror_of,omitempty"`
	// Varies is set in a Group whose threads each have an object of their own here.
	Varies bool `json:"-"`
}

// Monitor is a lock in a frame.
type Monitor struct {
	Lock
	State MonitorState `json:"state"`
}

// MonitorState is in jstack's words.
type MonitorState string

// A frame lists a monitor as Locked even while its thread has given it up by calling wait.
const (
	Locked     MonitorState = "locked"
	Entering   MonitorState = "waiting to lock"
	Eliminated MonitorState = "eliminated"
)

// Wait is what a thread waits for.
type Wait struct {
	Lock
	Kind WaitKind `json:"kind"`
	// Reentering is set for a thread that wait has woken, and that needs its monitor back.
	Reentering bool `json:"reentering,omitempty"`
	// HoldsReadLock is set for a thread that waits to write while it holds the read lock. It is then its own Owner.
	HoldsReadLock bool `json:"holds_read_lock,omitempty"`
	// OwnerName is the Label of Owner, who holds the lock, if anyone is known to.
	OwnerName string  `json:"owner,omitempty"`
	OwnerID   int64   `json:"owner_id,omitempty,string"`
	Owner     *Thread `json:"-"`

	// Monitor is the inflated lock, ownerObject the thread that owns a synchronizer, and initializer the JavaThread that initializes a class.
	Monitor                  hotspot.Monitor `json:"-"`
	ownerObject, initializer target.Address
}

// WaitKind says how a thread waits.
type WaitKind string

// All but InWait can be part of a deadlock.
const (
	OnMonitor WaitKind = "monitor"
	InWait    WaitKind = "wait"
	Parked    WaitKind = "park"
	// ClassInit is a wait for another thread to initialize the class whose mirror is the Lock.
	ClassInit WaitKind = "class_init"
)
