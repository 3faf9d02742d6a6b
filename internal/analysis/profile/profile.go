// Package profile samples the stacks of a running JVM, at any instruction.
package profile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

const (
	// defaultRate is in samples for each second of a thread. With stops, it is lowered as far as needed to keep to pauseBudget.
	defaultRate = 100
	pauseBudget = 0.02
	// toleratedLoss is the share of samples that may be lost before the profile counts as partial.
	toleratedLoss = 0.05
)

// Options says what to sample.
type Options struct {
	Duration time.Duration
	// Rate is in samples for each second of a thread, or 0 for the default.
	Rate int
	// Wall takes in the threads that wait, and Mixed the native frames.
	Wall, Mixed bool
	Way         Way
	// Thread picks the threads by name.
	Thread readout.Pattern
}

// Result sums a profile up.
type Result struct {
	Account
	Sampling
	Samples int `json:"samples"`
	// Lost counts the stacks that could not be copied or walked.
	Lost int `json:"lost_samples"`
	// Rounds is how often the threads were looked at, or for Perf how many samples one that ran throughout would have.
	Rounds  int     `json:"rounds"`
	Seconds float64 `json:"seconds"`
	Wall    bool    `json:"wall"`
	// Virtual counts, for a wall profile, the virtual threads at its end. They are sampled only while mounted.
	Virtual stack.VirtualCount `json:"virtual_threads,omitzero"`
	// PausedShare is the part of the time, from 0 to 1, for which a sampled thread was stopped, on average.
	PausedShare float64              `json:"paused_share"`
	Methods     []stackfile.Function `json:"methods"`
	// OutsideJDK has the time in the JDK, in stubs and in native code count as that of the nearest other caller.
	OutsideJDK []stackfile.Function `json:"outside_jdk"`
	// RoughInlining is set if the compilers describe their code only at calls and safepoints.
	RoughInlining bool `json:"rough_inlining"`

	Stacks *stackfile.Profile `json:"-"`
}

// Run samples until the duration is over, ctx ends or the JVM exits.
func Run(ctx context.Context, jvm *attach.Session, options Options) (Result, error) {
	threads, err := jvm.Sampler()
	if err != nil {
		return Result{}, fmt.Errorf("%w, and a profile needs a running JVM: %w", err, remedy.DumpStacks)
	}
	return attach.Peek(jvm, func(v *attach.View) (Result, error) {
		s := &sampler{Options: options, view: v, threads: threads, picks: options.Thread.Matcher()}
		s.result = Result{Wall: options.Wall, Stacks: stackfile.New(stackfile.Measure{Name: "samples", Unit: "count"})}
		s.result.Stacks.Release, s.result.Stacks.Program = v.VM.Version.Release, v.VM.Program()
		cpu, err := openLedger(ctx, jvm, options.Thread)
		if err != nil {
			return Result{}, err
		}
		stop := cpu.keep()
		err = s.run(ctx, jvm)
		if err := stop(); err != nil && !errors.Is(err, target.ErrNotFound) {
			v.Incomplete("the last of the CPU time could not be read: " + err.Error())
		}
		if s.result.Account = cpu.account(options.Thread); err == nil {
			s.way.reconcile(s.result.Account)
		}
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
		if options.Wall && !errors.Is(err, target.ErrNotFound) {
			r.Virtual = stack.CountVirtual(jvm)
		}
		if r.Virtual != (stack.VirtualCount{}) {
			v.Note(fmt.Sprintf("the JVM has %v, left out unless mounted: %v", r.Virtual, remedy.DumpVirtual))
		}
		r.RoughInlining = v.VM.BoolFlag("UseCompiler") && !v.VM.BoolFlag("DebugNonSafepoints")
		r.Methods = r.Stacks.Top()
		r.OutsideJDK = r.Stacks.TopOf(func(f stackfile.Frame) bool { return f.Kind == stackfile.Java && !classname.InJDK(f.Function) })
		return r, nil
	})
}
