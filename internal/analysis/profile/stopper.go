package profile

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
)

const widestPauseBudget = 0.1

// stopper takes samples by stopping threads, in rounds.
type stopper struct {
	*sampler
	jvm *attach.Session

	// debts is by hotspot.Thread's ID, and empty in a wall profile.
	debts        map[int]*debt
	clockAtStart time.Duration
	held         []heldCopy
	heldBytes    int
	decoding     chore
	// rough counts the samples of threads that work in bursts.
	rough int

	// stoppable is how many threads take turns at being stopped.
	stoppable int
	// reported is the session's pause when it was last shared out. While one thread is stopped the others
	// run on, so paused has only a thread's share of it, and pausedAtRest has that as of the last rest.
	reported, paused, pausedAtRest time.Duration
}

func (s *stopper) run(ctx context.Context) error {
	s.reported, s.decoding = s.jvm.Report().Pause, chore{do: s.decodeHeld, soonest: youngestBatch, latest: oldestBatch}
	var err error
	if !s.Wall {
		err = s.openDebts()
	}
	if err == nil {
		err = s.rounds(ctx)
	}
	s.result.PausedShare = s.sharePause().Seconds() / s.end().Seconds()
	return cmp.Or(err, s.decodeHeld())
}

func (s *stopper) rounds(ctx context.Context) error {
	for period := s.period(); ctx.Err() == nil; {
		// Uneven steps keep the samples from falling in with a rhythm of the program.
		next := time.Now().Add(period/2 + rand.N(period))
		if err := s.round(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		s.rest(ctx, max(time.Until(next), period/4))
	}
	return nil
}

func (s *stopper) sharePause() time.Duration {
	now := s.jvm.Report().Pause
	s.paused, s.reported = s.paused+(now-s.reported)/time.Duration(max(s.stoppable, 1)), now
	return s.paused
}

// budget is larger for threads that seldom have a CPU, since they lose less by a stop.
func (s *stopper) budget() float64 {
	clock, err := s.clocks.Process()
	if s.Wall || err != nil {
		return pauseBudget
	}
	running := (clock - s.clockAtStart).Seconds() / time.Since(s.result.Stacks.Start).Seconds() / float64(max(s.stoppable, 1))
	return min(pauseBudget/min(running, 1), widestPauseBudget)
}

// rest waits for so long, and until the pause budget allows more stops.
func (s *stopper) rest(ctx context.Context, atLeast time.Duration) {
	if now := s.sharePause(); s.Rate == 0 {
		// The next stops must fit as well, and will cost about as much as the last.
		afterNext := 2*now - s.pausedAtRest
		atLeast, s.pausedAtRest = max(atLeast, time.Duration(float64(afterNext)/s.budget())-time.Since(s.result.Stacks.Start)), now
	}
	rest(ctx, atLeast)
}
