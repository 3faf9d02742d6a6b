package profile

import (
	"context"
	"time"
)

// A batch of copies shares what is read of code and classes. The older it gets, the likelier that the JVM has replaced some.
const youngestBatch, oldestBatch = 50 * time.Millisecond, time.Second

// chore is work that is done less often the longer it takes.
type chore struct {
	do              func() error
	soonest, latest time.Duration
	due             time.Time
}

// run does nothing before the chore is due, unless it is urgent.
func (c *chore) run(urgent bool) error {
	const spacing = 200
	began := time.Now()
	if !urgent && began.Before(c.due) {
		return nil
	}
	err := c.do()
	c.due = began.Add(min(max(spacing*time.Since(began), c.soonest), c.latest))
	return err
}

func rest(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
