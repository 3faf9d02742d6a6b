package trace

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
)

// Kind is one kind of trace.
type Kind interface {
	// Start attaches the probes: through Session.watch, Session.listen or the session's Tracer.
	Start(s *Session) error
	// Summary is called once the probes are gone and all events have been passed on. The JVM may have exited.
	Summary(s *Session) (Summary, error)
}

// Output takes a trace as it happens. It keeps its first error for Flush.
type Output interface {
	Ready(Ready)
	Event(Event)
	Summary(Ending, Summary, attach.Report)
	Flush() error
}

// The reasons for which any trace ends. A kind may give its own to stop.
const (
	endedByDuration  = "duration"
	endedByInterrupt = "interrupt"
	endedByTimeout   = "timeout"
	endedByExit      = "exit"
)

// pollInterval is how long the rings fill between two polls.
const pollInterval = 10 * time.Millisecond

type listener struct {
	stream *uprobe.Stream
	handle func(uprobe.Event)
}

// RunOptions adjusts Run.
type RunOptions struct {
	// Both count from when the probes are live, and 0 means no limit. A trace that reaches Timeout is partial.
	Duration, Timeout time.Duration
	// MaxOverhead is in percent of one core, or 0 for no limit.
	MaxOverhead float64
}

// Run traces until the time is up, ctx ends or the JVM exits. Each of these ends with the summary.
func (s *Session) Run(ctx context.Context, kind Kind, output Output, options RunOptions) (err error) {
	if s.Tracer, err = uprobe.NewTracer(s.PID); err != nil {
		return err
	}
	s.output = output
	if options.MaxOverhead > 0 {
		if err := s.guard(options.MaxOverhead); err != nil {
			return err
		}
	}
	if err := kind.Start(s); err != nil {
		return err
	}
	s.began = uprobe.Now()
	output.Ready(Ready{PID: s.PID, Time: time.Now(), Sources: s.sources, Mechanism: s.Tracer.Mechanism(), Warnings: s.report.Warnings})
	if err := output.Flush(); err != nil {
		return err
	}
	if s.live != nil {
		if err := s.live(); err != nil {
			return err
		}
	}
	if err := s.follow(ctx, options); err != nil {
		return err
	}
	s.ended = uprobe.Now()
	ending := Ending{Reason: s.reason, Elapsed: s.Elapsed()}
	for _, counter := range s.losses {
		n, err := counter.Value()
		if err != nil {
			return err
		}
		ending.Lost += n
	}
	if ending.Lost > 0 {
		s.incomplete(fmt.Sprintf("%d events were lost, as they came faster than they were read: trace fewer probes, or %v", ending.Lost, remedy.SummaryOnly))
	}
	s.Tracer.Detach()
	if _, err := s.drain(); err != nil {
		return err
	}
	summary, err := kind.Summary(s)
	if err != nil {
		return err
	}
	output.Summary(ending, summary, s.Report())
	return output.Flush()
}

func (s *Session) follow(ctx context.Context, options RunOptions) error {
	for {
		n, err := s.drain()
		if err != nil {
			return err
		}
		for _, tick := range s.ticks {
			if err := tick(); err != nil {
				return err
			}
		}
		if err := s.output.Flush(); err != nil {
			return err
		}
		const busy = 1000
		switch {
		case s.reason != "":
			return nil
		case options.Timeout > 0 && s.Elapsed() >= options.Timeout:
			s.incomplete(fmt.Sprintf("%v %v was reached", remedy.Timeout, options.Timeout))
			s.stop(endedByTimeout)
			return nil
		case s.Tracer.Exited():
			s.stop(endedByExit)
		case ctx.Err() != nil:
			s.stop(endedByInterrupt)
		case options.Duration > 0 && s.Elapsed() >= options.Duration:
			s.stop(endedByDuration)
		case n < busy:
			time.Sleep(pollInterval)
		}
	}
}

// drain leaves out what came while only some of the probes were in place.
func (s *Session) drain() (total int, err error) {
	clear(s.batchNames)
	for _, l := range s.listeners {
		n, err := l.stream.Drain(func(e uprobe.Event) {
			if e.Time >= s.began && (s.ended == 0 || e.Time <= s.ended) {
				l.handle(e)
			}
		})
		if total += n; err != nil {
			return total, err
		}
	}
	return total, nil
}

// listen passes each firing of the points, which lie in any file of the process, to handle. Events are in order within one call only.
func (s *Session) listen(file *uprobe.File, points []uprobe.Point, options uprobe.Options, handle func(uprobe.Event)) error {
	const slowToRemove = 50
	if len(points) > slowToRemove && s.Tracer.Mechanism() == uprobe.PerfEvents {
		s.warn(fmt.Sprintf("this kernel removes probes one by one, so ending a trace of %d sites can take up to a minute", len(points)))
	}
	stream, err := s.Tracer.Listen(file, points, options)
	if err != nil {
		return err
	}
	s.listeners = append(s.listeners, listener{stream, handle})
	s.countLost(stream.Lost)
	return nil
}

// countLost adds a program's own counter to the lost events.
func (s *Session) countLost(c uprobe.Counter) { s.losses = append(s.losses, c) }

// uses records where a kind's events come from. watch does so by itself.
func (s *Session) uses(source Source) {
	if !slices.Contains(s.sources, source) {
		s.sources = append(s.sources, source)
	}
}

// onTick has a function called after each batch of events, about every 10 ms. Its error ends the trace with no summary.
func (s *Session) onTick(tick func() error) { s.ticks = append(s.ticks, tick) }

// stop ends the trace in order, with a word for the reason.
func (s *Session) stop(reason string) { s.reason = reason }

// Elapsed returns for how long the probes have been live.
func (s *Session) Elapsed() time.Duration {
	if s.ended > 0 {
		return s.ended - s.began
	}
	return uprobe.Now() - s.began
}

// emit reports an event, at the time and on the thread of a probe's firing.
func (s *Session) emit(name string, at uprobe.Event, fields ...Field) {
	s.output.Event(Event{Name: name, Time: at.Time - s.began, Thread: at.Thread, Fields: fields})
}
