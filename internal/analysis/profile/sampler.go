package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Way is how samples are taken. It serves as the value of a flag; empty means the best that is allowed.
type Way string

const (
	// Perf has the kernel copy the stacks, with no stop.
	Perf Way = "perf"
	// Ptrace stops each thread for its sample.
	Ptrace Way = "ptrace"
)

// Set takes a way as it is typed.
func (w *Way) Set(typed string) error {
	if *w = Way(strings.ToLower(strings.TrimSpace(typed))); *w != Perf && *w != Ptrace {
		return fmt.Errorf("want %s or %s", Perf, Ptrace)
	}
	return nil
}

func (w *Way) String() string { return string(*w) }

// Type names the value in the help text.
func (*Way) Type() string { return "way" }

// Sampling says how the samples were taken.
type Sampling struct {
	Way Way `json:"sampler"`
	// Why is the reason for Ptrace.
	Why string `json:"sampler_reason,omitempty"`
	// Taken counts the stacks behind the samples. One counts for several if its thread has run for long since the last.
	Taken int `json:"stacks_taken"`
	// Truncated counts the samples whose outer frames were not copied.
	Truncated int `json:"truncated_samples"`
	// Unsampled is the part of the CPU time, from 0 to 1, that the sampler could not see.
	Unsampled float64 `json:"unsampled_share"`
}

// toleratedUnsampled is the part of the CPU time that may go unseen before the profile counts as partial.
const toleratedUnsampled = 0.2

// way takes the samples.
type way interface {
	run(ctx context.Context) error
	// reconcile compares the samples with the CPU time that was used, after a run that has ended well.
	reconcile(account Account)
}

// sampler is what both ways share.
type sampler struct {
	Options
	view    *attach.View
	threads *attach.Sampler

	way     way
	picks   func(name string) bool
	pid     procfs.PID
	clocks  procfs.Clocks
	decoder *native.Decoder
	names   map[threadKey]string

	result   Result
	lastLoss error
}

type threadKey struct {
	record target.Address
	id     int
}

// period is the time that a sample stands for.
func (s *sampler) period() time.Duration {
	return time.Second / time.Duration(cmp.Or(s.Rate, defaultRate))
}

func (s *sampler) run(ctx context.Context, jvm *attach.Session) (err error) {
	s.pid, s.decoder, s.names = jvm.PID(), native.NewDecoder(s.view.VM.Target, s.view.VM), map[threadKey]string{}
	if s.clocks, err = procfs.OpenClocks(s.pid); err != nil {
		return err
	}
	if s.way, err = s.choose(jvm); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, s.Duration)
	defer cancel()
	s.result.Stacks.Start = time.Now()
	err = s.way.run(ctx)
	for _, warning := range s.decoder.Warnings() {
		s.view.Warn(warning)
	}
	return err
}

// end is called by each way when it has taken its last sample.
func (s *sampler) end() (elapsed time.Duration) {
	elapsed = time.Since(s.result.Stacks.Start)
	s.result.Stacks.Duration, s.result.Seconds = elapsed, elapsed.Seconds()
	return elapsed
}

func (s *sampler) choose(jvm *attach.Session) (way, error) {
	switch s.result.Way = Ptrace; {
	case s.Wall:
		s.result.Why = "perf events do not see threads that wait"
	case s.Way == Ptrace:
		s.result.Why = "it was asked for"
	default:
		l, err := s.listen()
		if err == nil {
			s.result.Way = Perf
			return l, nil
		} else if errors.Is(err, target.ErrNotFound) {
			return nil, err
		} else if s.Way == Perf {
			return nil, target.Errorf(target.ErrAccess, "%w", err)
		}
		s.result.Why = err.Error()
	}
	return &stopper{sampler: s, jvm: jvm}, nil
}

func (s *sampler) lose(n int, err error) { s.result.Lost, s.lastLoss = s.result.Lost+n, err }

// decode returns no frames for a stack that is lost, or has none to show.
func (s *sampler) decode(c hotspot.StackCopy, weight int) ([]stackfile.Frame, error) {
	full := c.Start.Add(target.Size(len(c.Bytes))) < c.Thread.Stack.End
	frames, err := s.decoder.Frames(c, full, s.Mixed)
	if errors.Is(err, target.ErrNotFound) {
		return nil, err
	} else if err != nil {
		if weight > 0 {
			s.lose(weight, fmt.Errorf("a stack could not be walked: %w", err))
		}
		return nil, nil
	}
	return frames, nil
}

// take counts a stack that was copied.
func (s *sampler) take(thread string, frames []stackfile.Frame, weight int) {
	if len(frames) == 0 || !s.add(thread, frames, weight) {
		return
	}
	if s.result.Taken++; frames[len(frames)-1].Function == native.Truncated {
		s.result.Truncated += weight
	}
}

// add reports whether the thread is one that counts.
func (s *sampler) add(thread string, frames []stackfile.Frame, weight int) bool {
	if weight == 0 || !s.picks(thread) {
		return false
	}
	s.result.Stacks.Add(thread, frames, int64(weight))
	s.result.Samples += weight
	return true
}

// shows reports whether threads of a kind have frames to show.
func (s *sampler) shows(kind cputime.Kind) bool {
	return kind == cputime.Java || s.Mixed && kind == cputime.Compiler
}

// missed records how much of the time that threads have run is in no sample, and has say tell of it if it is much.
func (s *sampler) missed(unseen, all time.Duration, say func(string), because string) {
	// The count of samples varies by chance, by up to its square root.
	const deviations = 4
	n, expected := float64(unseen)/float64(s.period()), float64(all)/float64(s.period())
	if n <= 0 || n*n <= deviations*deviations*expected {
		return
	}
	if s.result.Unsampled = n / expected; s.result.Unsampled > toleratedUnsampled {
		say(fmt.Sprintf("%.0f%% of the CPU time is in no sample, %s", 100*s.result.Unsampled, because))
	}
}

// nameOf gives the name that a thread had when first seen. A collection can get in the way for a sample or two.
func (s *sampler) nameOf(vm *hotspot.VM, t hotspot.Thread) (name string, known bool) {
	key := threadKey{t.Address, t.ID}
	if name, known := s.names[key]; known {
		return name, true
	}
	name, err := attach.ThreadName(vm, t)
	if err != nil {
		return fmt.Sprintf("thread %d", t.ID), false
	}
	s.names[key] = name
	return name, true
}
