package heap

import "slices"

// Caveats is what qualifies an answer.
type Caveats struct {
	// Partial is set when the answer lacks something or may be wrong. Warnings then says why.
	Partial  bool
	Warnings []string
	// Notes explain an answer that is in order.
	Notes []string
}

// Warn adds a warning, unless it is there.
func (c *Caveats) Warn(message string) {
	if !slices.Contains(c.Warnings, message) {
		c.Warnings = append(c.Warnings, message)
	}
}

// Note is like Warn, for something that the result states too and that is no cause for concern.
func (c *Caveats) Note(message string) {
	if !slices.Contains(c.Notes, message) {
		c.Notes = append(c.Notes, message)
	}
}

// Incomplete marks the answer as partial, and says why.
func (c *Caveats) Incomplete(reason string) {
	c.Partial = true
	c.Warn(reason)
}
