//go:build !filesonly

package attach

import (
	"errors"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

const (
	// patience is how long to go on looking for a clean stop, not counting the stops themselves.
	patience = 10 * time.Second
	// briefPatience takes its place for stacks. It outlasts most young collections.
	briefPatience = 500 * time.Millisecond
	// A failure that repeats unchanged for this long will not go away.
	sameFailurePatience = 2 * time.Second
	// Bad metadata is a passing state only for some instructions, so a few tries settle it.
	metadataTries = 4

	minRest = time.Millisecond
	maxRest = 250 * time.Millisecond
)

// retryPlan decides whether and when to stop the JVM again.
type retryPlan struct {
	// left is what remains of the pause limit, and cost what a whole attempt is thought to take of it.
	left, cost      time.Duration
	began, giveUpAt time.Time

	failure      string
	failingSince time.Time
	repeatRest   time.Duration
	badMetadata  int
}

func newRetryPlan(limit time.Duration) *retryPlan {
	return &retryPlan{left: limit, began: time.Now(), giveUpAt: time.Now().Add(patience)}
}

// expect takes the least time that the job can need, and refuses one that cannot fit.
func (p *retryPlan) expect(size target.Size, least time.Duration) error {
	// Decoding takes about as long again as copying.
	p.cost = 2 * least
	if least <= p.left {
		return nil
	}
	return target.Errorf(target.ErrTimeLimit, "reading %d MB needs a pause of about %v, and the limit is %v, so the JVM was not stopped: %w",
		size>>20, p.cost.Round(time.Millisecond), p.left, remedy.MorePause)
}

// isLast reports whether the next attempt must make do with what it finds.
func (p *retryPlan) isLast() bool {
	stuck := p.failure != "" && time.Since(p.failingSince) > sameFailurePatience
	return stuck || p.left < 2*p.cost || time.Now().After(p.giveUpAt) || p.badMetadata >= metadataTries-1
}

// record notes how an attempt ended, and says how long the JVM should run before the next.
func (p *retryPlan) record(err error, pause time.Duration) (rest time.Duration, again bool) {
	p.left -= pause
	p.cost = max(p.cost, pause)
	p.giveUpAt = p.giveUpAt.Add(pause)
	switch {
	case errors.Is(err, errCollecting):
		// The next gap between collections may be the next instant.
		p.failure = ""
		return 0, p.left > 0
	case errors.Is(err, target.ErrTimeLimit), errors.Is(err, target.ErrNotFound):
		return 0, false
	case errors.Is(err, heap.ErrUnsettled):
		// Brief patience is for a collection that does not end. A thread that is between frames may only lack a processor.
		if soonest := p.began.Add(sameFailurePatience); p.giveUpAt.Before(soonest) {
			p.giveUpAt = soonest
		}
	case errors.Is(err, target.ErrCorrupt), errors.Is(err, target.ErrUnreadable):
		p.badMetadata++
	default:
		return 0, false
	}
	if err.Error() == p.failure {
		p.repeatRest = min(2*p.repeatRest, maxRest)
	} else {
		p.failure, p.failingSince, p.repeatRest = err.Error(), time.Now(), minRest
	}
	// The JVM gets at least as much time as was taken from it.
	return max(pause, p.repeatRest), p.left > 0
}
