// Package profile samples the stacks of a running JVM, one thread at a time and at any instruction.
package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

const (
	// defaultRate is in rounds a second. It is lowered as far as needed to keep to pauseBudget.
	defaultRate = 100
	pauseBudget = 0.02
	// toleratedLoss is the share of samples that may be lost before the profile counts as partial.
	toleratedLoss = 0.05
)

// Options says what to sample.
type Options struct {
	Duration time.Duration
	// Rate is in rounds a second, or 0 for the default.
	Rate int
	// Wall takes in the threads that wait, and Mixed the native frames.
	Wall, Mixed bool
}

// Result sums a profile up.
type Result struct {
	Samples int `json:"samples"`
	// Lost counts the stacks that could not be copied or walked.
	Lost int `json:"lost_samples"`
	// Rounds is how often the threads were looked at.
	Rounds  int     `json:"rounds"`
	Seconds float64 `json:"seconds"`
	Wall    bool    `json:"wall"`
	// Virtual counts, for a wall profile, the virtual threads at its end. They are sampled only while mounted.
	Virtual stack.VirtualCount `json:"virtual_threads,omitzero"`
	// PausedShare is the part of the time, from 0 to 1, for which a sampled thread was stopped, on average.
	PausedShare float64              `json:"paused_share"`
	Methods     []stackfile.Function `json:"methods"`

	Stacks *stackfile.Profile `json:"-"`
}

// Run samples until the duration is over, ctx ends or the JVM exits.
func Run(ctx context.Context, jvm *attach.Session, options Options) (Result, error) {
	threads, err := jvm.Sampler()
	if err != nil {
		return Result{}, fmt.Errorf("%w, and a profile needs a running JVM: %w", err, remedy.DumpStacks)
	}
	return attach.Peek(jvm, func(v *attach.View) (Result, error) {
		s := &sampler{Options: options, view: v, threads: threads, names: map[threadKey]string{}}
		s.result = Result{Wall: options.Wall, Stacks: stackfile.New(stackfile.Measure{Name: "samples", Unit: "count"})}
		if s.libraries, err = native.Load(v.VM.Target); err != nil {
			return Result{}, err
		}
		err := s.run(ctx, jvm)
		r := s.result
		switch {
		case errors.Is(err, target.ErrNotFound):
			v.Note(fmt.Sprintf("the JVM exited after %.1f s", r.Seconds))
		case err != nil && r.Samples == 0:
			return Result{}, err
		case err != nil:
			v.Incomplete(fmt.Sprintf("the profile ended after %.1f s: %v", r.Seconds, err))
		}
		// One or two may be those of a thread that was just ending.
		if r.Lost > 2 && float64(r.Lost) > toleratedLoss*float64(r.Lost+r.Samples) {
			v.Incomplete(fmt.Sprintf("%d of %d samples were lost, the last because %v", r.Lost, r.Lost+r.Samples, s.lastLoss))
		}
		for _, warning := range s.libraries.Warnings() {
			v.Warn(warning)
		}
		if options.Wall && !errors.Is(err, target.ErrNotFound) {
			r.Virtual = stack.CountVirtual(jvm)
		}
		if r.Virtual != (stack.VirtualCount{}) {
			v.Note(fmt.Sprintf("the JVM has %v, left out unless mounted: %v", r.Virtual, remedy.DumpVirtual))
		}
		r.Methods = r.Stacks.Top()
		return r, nil
	})
}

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
