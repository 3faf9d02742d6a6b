package stack

import (
	"fmt"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/target"
)

// VirtualCount is how many virtual threads a JVM has.
type VirtualCount struct {
	Count int `json:"count"`
	// AtLeast is set where there may be more: ones that the JVM does not track, or in structured scopes.
	AtLeast bool `json:"at_least"`
}

// String says it in words.
func (n VirtualCount) String() string {
	switch {
	case n.AtLeast && n.Count == 0:
		return "an unknown number of virtual threads"
	case n.AtLeast:
		return fmt.Sprintf("%d or more virtual threads", n.Count)
	case n.Count == 1:
		return "1 virtual thread"
	}
	return fmt.Sprintf("%d virtual threads", n.Count)
}

// CountVirtual adds up the sizes of the JDK's sets of virtual threads, while the JVM runs. It returns the zero value if there are none.
func CountVirtual(jvm *attach.Session) VirtualCount {
	const firstRelease, tries = 19, 3
	if jvm.Release() < firstRelease {
		return VirtualCount{}
	}
	// A collection may move the sets while they are read.
	for range tries {
		if n, err := attach.Peek(jvm, countVirtual); err == nil {
			return n
		}
	}
	return VirtualCount{AtLeast: true}
}

func countVirtual(v *attach.View) (n VirtualCount, err error) {
	c := newContainers(v)
	c.useSet = func(set heap.Object) error {
		content, err := c.read(set, 1)
		if err != nil || len(content.Entries) == 0 {
			return err
		}
		// A set's threads all come from one factory.
		first := v.Heap.At(content.Entries[0].Value)
		if first.Class.Extends(heap.VirtualThreadClass) {
			n.Count += content.Length
		}
		if content.Length < 0 {
			return target.Errorf(target.ErrCorrupt, "the set at %v has a negative size", set.Address)
		}
		return first.Err()
	}
	if err := c.addRegistered(); err != nil || !c.inUse {
		return n, err
	}
	n.AtLeast = c.untracked || c.scoped
	if !c.scoped {
		return n, nil
	}
	// The scopes that virtual threads own could be found only by visiting each of those.
	threads, err := v.VM.Threads()
	for _, t := range threads {
		if err := c.addScopesOf(v.Heap.InHandle(t.Object)); err != nil {
			return n, err
		}
	}
	return n, err
}
