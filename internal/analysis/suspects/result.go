// Package suspects tells what looks like a leak: in one heap by what it holds, and between two by what has grown.
package suspects

import (
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/target"
)

// Kind is a way to leak.
type Kind string

// The kinds.
const (
	Collection  Kind = "collection"
	Instances   Kind = "instances"
	ThreadLocal Kind = "thread_local"
	Loader      Kind = "loader"
	Frame       Kind = "frame"
	Threads     Kind = "threads"
	Finalizers  Kind = "finalizers"
	Native      Kind = "native"
)

// Excuse says why a healthy JVM would have a pile too.
type Excuse string

// The excuses.
const (
	Bounded   Excuse = "bounded"
	Immutable Excuse = "immutable"
	Storage   Excuse = "storage"
	PerThread Excuse = "per_thread"
	Arrays    Excuse = "arrays"
	Several   Excuse = "several"
)

// Suspect is something that piles up. Only Name and Pool hold values from the heap.
type Suspect struct {
	Kind Kind `json:"kind"`
	// Summary is left for whoever puts the rest into words.
	Summary string `json:"summary"`
	// Class is what piles up, as Java source has it, and Count how many there are. What Native retains is outside the heap.
	Class    string      `json:"class"`
	Count    int64       `json:"count"`
	Retained target.Size `json:"retained_bytes"`
	// Name leads to what Field holds: the collection, the ThreadLocal, or what pins a loader. With no Field it leads to the Example.
	holders.Name
	// Field is as in "com.acme.Shop.orders". It ends in [*] for what that has inside. Without one, Root may say what holds the pile.
	Field string `json:"field,omitempty"`
	Root  string `json:"root,omitempty"`
	// Method is that of a Frame, if it is known.
	Method string `json:"method,omitempty"`
	// Container is the class of the collection, of a ThreadLocal's value, or of the object that pins a loader.
	Container string `json:"container,omitempty"`
	// Owners counts the collections that are summed, the threads with a ThreadLocal, the pools of Threads,
	// the loaders that Field pins, or the holders of Instances.
	Owners int64 `json:"owners,omitempty"`
	// Shared is set for Instances that more than one way leads to.
	Shared bool `json:"shared,omitempty"`
	// NettyPool is set for Native that one of Netty's allocators has.
	NettyPool bool `json:"netty_pool,omitempty"`
	// Example is the biggest of the pile.
	Example target.Address `json:"example"`
	// Mostly is the field, further in, that has most of the bytes.
	Mostly string `json:"mostly,omitempty"`
	// Pool is the name of Threads, with * for each number.
	Pool string `json:"pool,omitempty"`
	// Copies counts the loaders that have the same classes as another, such as Copied, and Closed those that have been closed or stopped.
	Copies int64  `json:"copies,omitempty"`
	Copied string `json:"copied,omitempty"`
	Closed int64  `json:"closed,omitempty"`
	// Limit is the bound that a collection has been given.
	Limit  int64  `json:"limit,omitempty"`
	Excuse Excuse `json:"excuse,omitempty"`
	// Growth is set where two heaps are compared.
	*Growth
}

// Growth is the change since the earlier heap.
type Growth struct {
	MoreBytes int64 `json:"growth_bytes"`
	MoreCount int64 `json:"growth_count"`
}

// Result is the verdict on a heap, or on the later of two.
type Result struct {
	// OutOfMemory is set for the dump that an OutOfMemoryError left behind.
	OutOfMemory *readout.OutOfMemory `json:"out_of_memory,omitzero"`
	// Total is all that is held more than softly, and Earlier the same of the earlier heap.
	Total   target.Size  `json:"total_bytes"`
	Earlier *target.Size `json:"earlier_total_bytes,omitempty"`
	// Full is set if the heap has run out or nearly so, when nothing is excused.
	Full bool `json:"full"`
	// Suspects has the gravest first. Excused would be among them, but for their Excuse.
	Suspects []Suspect `json:"suspects"`
	Excused  []Suspect `json:"excused"`
}
