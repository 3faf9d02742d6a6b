package heap

import (
	"context"

	"github.com/jsa-tools/jsa/target"
)

// Meter shows how far work has come. Add is safe for concurrent use.
type Meter interface {
	Add(steps int64)
	Clear()
}

// Progress starts a meter for a stage of the work. It may be nil.
type Progress func(label string, total int64) Meter

// Stage counts the steps of a long loop, and notices when its context ends. It is for one goroutine.
type Stage struct {
	ctx   context.Context
	meter Meter
	left  int
	err   error
}

// stepsPerCheck keeps the look at the context out of a hot loop's time.
const stepsPerCheck = 1 << 16

// Watch starts a stage that shows no progress.
func Watch(ctx context.Context) *Stage {
	return &Stage{ctx: ctx, left: stepsPerCheck, err: GaveUp(ctx)}
}

// Start starts a stage. The caller must End it.
func (p Progress) Start(ctx context.Context, label string, total int64) *Stage {
	s := Watch(ctx)
	if p != nil {
		s.meter = p(label, total)
	}
	return s
}

// Step counts a step, and reports whether the work may go on.
func (s *Stage) Step() bool {
	if s.left--; s.left == 0 {
		s.check()
	}
	return s.err == nil
}

func (s *Stage) check() {
	s.left, s.err = stepsPerCheck, GaveUp(s.ctx)
	s.add(stepsPerCheck)
}

// add counts steps that any core has taken.
func (s *Stage) add(steps int64) {
	if s.meter != nil {
		s.meter.Add(steps)
	}
}

// Err returns why a Step has said no. What the stage has computed is then void.
func (s *Stage) Err() error { return s.err }

// End clears the meter.
func (s *Stage) End() {
	if s.meter != nil {
		s.meter.Clear()
	}
}

// GaveUp returns a target.ErrTimeLimit if the context has ended, and otherwise nil.
func GaveUp(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return target.Errorf(target.ErrTimeLimit, "gave up: %w", context.Cause(ctx))
}
