package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/query"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/completion"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/cli/shell"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
)

func shellCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "shell TARGET",
		Short: "Ask many questions of one moment, with one pause",
		Long: `Copy the JVM as a snapshot would, or open a file, and then read commands without their TARGET.
All answer from that one moment: addresses stay valid, and what one has computed the next has for free.

Without a terminal it reads stdin to its end, and exits with the code of the first command that failed.
With --json, each command prints its object on one line. The other flags too hold for each command.`,
		Example: `  jsa shell 4242
  printf 'retained\nhisto --live\n' | jsa shell --json app.hprof`,
		Args: arguments("TARGET"),
		RunE: func(_ *cobra.Command, args []string) error {
			a.source, a.jsonLines = unopened(args[0], nil), true
			held, err := await(a, func(ctx context.Context) reading[*heldTarget] { return a.hold(ctx, args[0]) })
			if err != nil {
				return err
			}
			defer held.close()
			d := &dialogue{shell: a, held: held, failure: a.finish(nil)}
			a.report = attach.Report{Complete: true}
			if err = d.run(); err == nil {
				a.exitAs = func() int { return int(d.failure) }
			}
			return err
		},
	}
}

// dialogue is a shell at work.
type dialogue struct {
	// shell has the streams, and the flags with which each line starts.
	shell *app
	held  *heldTarget
	// attended is set at a terminal, where Ctrl-C ends only a command, and a failure has been seen.
	attended bool
	// failure is the shell's exit code so far.
	failure exitCode
}

// errLeave is the result of the command exit.
var errLeave = errors.New("leave the shell")

func (d *dialogue) run() error {
	input := shell.Script(os.Stdin)
	if terminal := shell.OpenTerminal(d.complete); terminal != nil {
		defer terminal.Close()
		input, d.attended, d.failure = terminal, true, exitOK
		render.Say(d.shell.stderr, "type commands without their TARGET; help lists them, Tab completes, and Ctrl-D leaves")
	}
	for {
		line, err := input.ReadLine()
		if ended, ok := errors.AsType[shell.SignalError](err); ok {
			d.failure = exitCode(invoker.SignalCode(ended.Signal))
			return nil
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("cannot read a command: %w", err)
		}
		code, leave := d.runLine(line)
		if !d.attended || code == exitReaderGone {
			d.failure = cmp.Or(d.failure, code)
		}
		if leave || code == exitReaderGone {
			return nil
		}
	}
}

// begin makes all anew, so that nothing of one line reaches the next.
func (d *dialogue) begin() (*app, *cobra.Command) {
	a := newApp(d.shell.stdout, d.shell.stderr)
	root := a.rootCommand()
	a.globals, a.held, a.source = d.shell.globals, d.held, d.held.source
	a.adaptToShell(root)
	return a, root
}

func (d *dialogue) runLine(line string) (code exitCode, leave bool) {
	args, err := shell.SplitOrQuery(line, query.Begins)
	if err == nil && len(args) == 0 {
		return exitOK, false
	}
	defer debug.SetGCPercent(usualGCPercent)
	a, root := d.begin()
	a.jsonLines = a.json || !d.attended
	if d.attended {
		var stop func()
		a.interrupt, stop = untilCtrlC()
		defer stop()
	}
	if err != nil {
		err = usagef("%w", err)
	} else if err = a.execute(root, args); errors.Is(err, errLeave) {
		return exitOK, true
	}
	if a.interrupt.Err() != nil {
		// The terminal has echoed ^C.
		fmt.Fprintln(a.stderr)
	}
	return a.finish(err), false
}

var errInterrupted = errors.New("interrupted")

func untilCtrlC() (ctx context.Context, stop func()) {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	ctx, cancel := context.WithCancelCause(context.Background())
	context.AfterFunc(signalled, func() { cancel(errInterrupted) })
	return ctx, stop
}

func (d *dialogue) complete(before []string, typed string) []string {
	_, root := d.begin()
	return completion.InShell(root, before, typed, d.held.inHeap)
}
