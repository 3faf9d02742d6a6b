//go:build !filesonly

package main

import (
	"cmp"
	"context"
	"errors"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/top"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/cli/screen"
	"github.com/jsa-tools/jsa/target"
)

// The kernel counts a running thread's time at each tick of the scheduler, so a shorter interval would show noise.
const shortestInterval, firstScreen = 100 * time.Millisecond, 250 * time.Millisecond

// topping is one run of top.
type topping struct {
	app      *app
	interval duration
	count    int
	rows     *topFlag
	view     render.TopReading
}

func topCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top PID",
		Short: "Show which threads take the CPU, live",
		Long: `Show the threads by CPU and allocation, under the state of the heap, the collector and the cgroup. The JVM
is never stopped, but for one thread when Enter shows its stack. With --count or --json, or with no terminal,
each interval is printed after the last. With --json each line is one object.`,
		Example: `  jsa top 4242
  jsa top 4242 --interval 5s --count 1 --json`,
	}
	t := &topping{app: a, interval: duration{value: time.Second}, rows: a.addTop(cmd, 20)}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		a.jsonLines = true
		return arguments("PID")(cmd, args)
	}
	flags := cmd.Flags()
	flags.Var(&t.interval, "interval", "measure for this long each time")
	flags.IntVar(&t.count, "count", 0, "print `N` intervals and end")
	order := flags.String("sort", string(top.ByCPU), "sort by this `column`: cpu, alloc, time or name")
	flags.BoolVar(&t.view.Pooled, "group", false, "sum up the threads of each pool")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		t.view.Order = top.Order(strings.ToLower(strings.TrimSpace(*order)))
		switch {
		case !slices.Contains(top.Orders, t.view.Order):
			return usagef("--sort takes cpu, alloc, time or name, and got %q", *order)
		case flags.Changed("count") && t.count < 1:
			return usagef("--count must be at least 1: leave it out to go on until Ctrl-C")
		case t.interval.value < shortestInterval:
			return usagef("--interval must be at least %v", shortestInterval)
		}
		a.source = unopened(args[0], nil)
		_, err := await(a, func(ctx context.Context) reading[struct{}] {
			return readTarget(ctx, a, args[0], func(ctx context.Context, jvm *attach.Session) (struct{}, error) { return struct{}{}, t.run(ctx, jvm) })
		})
		return err
	}
	return cmd
}

func (t *topping) run(deadline context.Context, jvm *attach.Session) error {
	ctx, done := untilInterrupt(deadline)
	defer done()
	first, show := t.interval.value, t.print
	if !t.app.json && t.count == 0 && screen.Fits(t.app.stdout, jvm.PID()) {
		first, show = min(first, firstScreen), t.display
	}
	monitor, err := top.Start(jvm, first, t.interval.value)
	if err != nil {
		return err
	}
	t.view.PID = jvm.PID()
	if err = show(ctx, jvm, monitor); errors.Is(err, target.ErrNotFound) && t.count == 0 {
		render.Say(t.app.stderr, "the JVM has exited")
		return nil
	}
	return cmp.Or(err, heap.GaveUp(deadline))
}

func (t *topping) display(ctx context.Context, jvm *attach.Session, monitor *top.Monitor) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	return screen.Top(ctx, jvm, monitor, t.view)
}

func (t *topping) print(ctx context.Context, jvm *attach.Session, monitor *top.Monitor) error {
	for printed := 0; t.count == 0 || printed < t.count; {
		select {
		case <-ctx.Done():
			return nil
		case <-monitor.Due():
		}
		reading, err := monitor.Step()
		if err != nil {
			return err
		} else if reading == nil {
			continue
		}
		r := t.view
		r.Reading = *reading
		r.Threads, r.LeftOut = render.Top(top.Arranged(r.Threads, r.Order, r.Pooled), t.rows.limit())
		t.app.report = jvm.Report()
		if err := showFrom(t.app, sourceOf(jvm), r, render.TopText); err != nil {
			return err
		}
		printed++
	}
	return nil
}
