package heap

import (
	"slices"
	"sync"
)

// Caveats is what qualifies an answer. Several goroutines may add to it at once; read it when they are done.
type Caveats struct {
	// Partial is set when the answer lacks something or may be wrong. Warnings then says why.
	Partial  bool
	Warnings []string
	// Notes explain an answer that is in order.
	Notes []string

	lock sync.Mutex
}

// Warn adds a warning, unless it is there.
func (c *Caveats) Warn(message string) { c.add(&c.Warnings, message, false) }

// Note is like Warn, for something that the result states too and that is no cause for concern.
func (c *Caveats) Note(message string) { c.add(&c.Notes, message, false) }

// Incomplete marks the answer as partial, and says why.
func (c *Caveats) Incomplete(reason string) { c.add(&c.Warnings, reason, true) }

func (c *Caveats) add(list *[]string, message string, partial bool) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.Partial = c.Partial || partial; !slices.Contains(*list, message) {
		*list = append(*list, message)
	}
}
