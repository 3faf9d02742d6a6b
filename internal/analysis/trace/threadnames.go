package trace

import (
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
)

// threadNames finds the Java names of the threads that hit probes. One that ends too soon keeps the kernel's short name.
type threadNames struct {
	byID map[int]string
	// unasked is those that have only the kernel's name so far.
	unasked map[int]bool
	asked   time.Time
}

func newThreadNames(s *Session) *threadNames {
	n := &threadNames{byID: map[int]string{}, unasked: map[int]bool{}}
	s.onTick(func() error {
		// Where threads come and go, their list is not read for every batch.
		const interval = 50 * time.Millisecond
		if len(n.unasked) > 0 && (s.reason != "" || time.Since(n.asked) >= interval) {
			n.ask(s)
		}
		return nil
	})
	return n
}

// see returns the key of a hit's thread in byID. That is 0, with no name, once there are too many.
func (n *threadNames) see(h Hit) int {
	if _, known := n.byID[h.Thread]; !known {
		if len(n.byID) >= maxNames {
			return 0
		}
		n.byID[h.Thread], n.unasked[h.Thread] = h.ThreadName(), true
	}
	return h.Thread
}

// ask leaves for the next time what a collection, or a change to the list, keeps it from reading.
func (n *threadNames) ask(s *Session) {
	n.asked = time.Now()
	vm, err := s.VM()
	if err != nil {
		return
	}
	threads, err := vm.Threads()
	if err != nil {
		return
	}
	again := map[int]bool{}
	for _, t := range threads {
		if !n.unasked[t.ID] {
			continue
		}
		if name, err := attach.ThreadName(vm, t); err == nil {
			n.byID[t.ID] = name
		} else {
			again[t.ID] = true
		}
	}
	n.unasked = again
}
