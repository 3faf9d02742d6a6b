package profile

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
)

func (s *sampler) run(ctx context.Context, jvm *attach.Session) error {
	ctx, cancel := context.WithTimeout(ctx, s.Duration)
	defer cancel()
	start, pausedBefore := time.Now(), jvm.Report().Pause
	// While one thread is stopped the others run on, so a pause is shared among those of its round.
	var shared time.Duration
	paused := func() time.Duration {
		now := jvm.Report().Pause
		shared, pausedBefore = shared+(now-pausedBefore)/time.Duration(max(s.stoppable, 1)), now
		return shared
	}
	defer func() {
		elapsed := time.Since(start)
		s.result.Stacks.Start, s.result.Stacks.Duration = start, elapsed
		s.result.Seconds, s.result.PausedShare = elapsed.Seconds(), paused().Seconds()/elapsed.Seconds()
	}()
	var pausedAtLastRest time.Duration
	s.rest = func(atLeast time.Duration) {
		if now := paused(); s.Rate == 0 {
			// The next stops must fit as well, and will cost about as much as the last.
			afterNext := 2*now - pausedAtLastRest
			atLeast, pausedAtLastRest = max(atLeast, time.Duration(float64(afterNext)/pauseBudget)-time.Since(start)), now
		}
		select {
		case <-time.After(atLeast):
		case <-ctx.Done():
		}
	}
	period := time.Second / time.Duration(cmp.Or(s.Rate, defaultRate))
	for ctx.Err() == nil {
		// Uneven steps keep the samples from falling in with a rhythm of the program.
		next := time.Now().Add(period/2 + rand.N(period))
		if err := s.round(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		s.rest(max(time.Until(next), period/4))
	}
	return nil
}
