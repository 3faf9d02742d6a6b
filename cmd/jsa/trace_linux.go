//go:build !filesonly

package main

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

func traceCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace KIND [ARGUMENT] PID",
		Short: "Follow what a running JVM does, through uprobes",
		Long: `Follow what a running JVM does. The kernel places uprobes in that one process, and removes them when jsa
ends, however it ends. This needs root, or CAP_BPF and CAP_PERFMON. Ctrl-C, --duration and the JVM's exit
all end with a summary. With --json each line is one object.

In place of PID, "-- java ..." starts the JVM and traces it from its first instruction.`,
		Example: `  jsa trace gc 4242 --duration 1m
  jsa trace probe 'thread-sleep-*' 4242`,
		// The flags of a misspelt kind must not hide the misspelling.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(cmd *cobra.Command, args []string) error {
			var kinds []string
			for _, kind := range cmd.Commands() {
				kinds = append(kinds, kind.Name())
			}
			return usagef("trace takes a KIND first, one of %s, and got %q", strings.Join(kinds, ", "), args)
		},
	}
	for _, kind := range traceKinds {
		cmd.AddCommand(kind(a))
	}
	return cmd
}

// tracing is one run of a kind's command.
type tracing struct {
	app         *app
	length      duration
	summaryOnly bool
	resume      bool
	overhead    percentage
	// command is what follows "--".
	command []string
	top     *topFlag
}

// traceKind completes the command of a kind. Its Use is the name, and then ARGUMENT or [ARGUMENT] if it takes one.
func (a *app) traceKind(cmd *cobra.Command, newKind func(argument string) (trace.Kind, error)) *cobra.Command {
	_, parameter, _ := strings.Cut(cmd.Use, " ")
	cmd.Use += " PID"
	if cmd.Long == "" && strings.Contains(parameter, "PATTERN") {
		cmd.Long = cmd.Short + "." + probePatternHelp
	}
	if cmd.Example == "" {
		argument := map[string]string{"NAME": " write", "PATTERN": " 'thread-sleep-*'"}[parameter]
		cmd.Example = "  jsa trace " + cmd.Name() + argument + " 4242 --duration 30s"
	}
	t := &tracing{app: a, length: duration{zeroMeansNone: true}, top: a.addTop(cmd, 20)}
	cmd.Flags().Var(&t.length, "duration", "end the trace after this long")
	cmd.Flags().BoolVar(&t.summaryOnly, "summary", false, "print no events, only the summary")
	cmd.Flags().BoolVar(&t.resume, "resume", false, "once the probes are live, remove the file for which the JVM waits under PauseAtStartup")
	if limit, floods := overheadLimits[cmd.Name()]; floods {
		t.overhead = limit
		cmd.Flags().Var(&t.overhead, "max-overhead", "end the trace if the probes keep taking this much of one core; 0 for no limit")
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		a.jsonLines = true
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			if t.command = args[dash:]; len(t.command) == 0 {
				return errors.New("a command must follow --, such as java -jar app.jar")
			}
			if dash == 0 && strings.HasPrefix(parameter, "[") {
				return nil
			}
			return arguments(strings.Fields(parameter)...)(cmd, args[:dash])
		}
		if len(args) == 1 && strings.HasPrefix(parameter, "[") {
			return nil
		}
		return arguments(strings.Fields(parameter+" PID")...)(cmd, args)
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		kind, err := newKind(strings.Join(args[:len(args)-max(len(t.command), 1)], ""))
		if err != nil {
			return err
		}
		if t.command != nil {
			return t.launch(kind)
		}
		return t.attach(args[len(args)-1], kind)
	}
	return cmd
}

// attach traces a JVM that something else has started.
func (t *tracing) attach(name string, kind trace.Kind) error {
	a := t.app
	jvm, err := attach.Open(context.Background(), name, attach.Options{MaxPause: a.maxPause.value, TempDir: a.tempDir})
	a.source, name = unopened(name, err), strings.TrimSpace(name)
	if errors.Is(err, vmstructs.ErrStarting) && isPID(name) {
		return t.run(kind, func() (*trace.Session, error) { return trace.OpenWaiting(a.source.PID, t.resume) })
	} else if err != nil {
		return err
	}
	defer func() { _ = jvm.Close() }()
	a.source = render.Source{Host: jvm.Host(), PID: jvm.PID()}
	if t.resume {
		return usagef("process %d is not waiting under PauseAtStartup: leave out --resume", jvm.PID())
	}
	err = t.run(kind, func() (*trace.Session, error) { return trace.OpenJVM(jvm) })
	if errors.Is(err, target.ErrAccess) && !isPID(name) {
		return &attach.NamedError{Name: name, PID: jvm.PID(), Cause: err}
	}
	return err
}

// launch starts a JVM, and traces it from its first instruction.
func (t *tracing) launch(kind trace.Kind) error {
	a := t.app
	if t.resume {
		return usagef("--resume is for a JVM that something else has started: give its pid")
	}
	// A refusal must come before anything runs, or --sudo would run it twice.
	if err := uprobe.Check(); err != nil {
		return err
	}
	a.sudo = false
	stdout := os.Stdout
	if a.json {
		stdout = os.Stderr
	}
	// The first line also tells a jsa that ran sudo that all further output, and the exit code, are not sudo's.
	jvm, err := trace.Launch(t.command, kind, stdout, func(line string) { render.Say(a.stderr, line) })
	if err != nil {
		return err
	}
	a.source = onThisHost(jvm.PID)
	return t.run(kind, func() (*trace.Session, error) { return trace.OpenLaunched(jvm, func() { a.exitAs = jvm.Wait }) })
}

// run opens a session, traces until the end, and writes it all.
func (t *tracing) run(kind trace.Kind, open func() (*trace.Session, error)) error {
	session, err := open()
	if err != nil {
		return err
	}
	defer session.Close()
	a, ctx := t.app, context.Background()
	// A JVM that jsa has started gets the signals, and is traced to its end.
	if t.command == nil {
		var done func()
		ctx, done = untilInterrupt(ctx)
		defer done()
	}
	output := render.NewTrace(a.stdout, a.stderr, render.TraceOptions{Source: a.source, JSON: a.json, SummaryOnly: t.summaryOnly, Top: t.top.limit()})
	err = session.Run(ctx, kind, output, trace.RunOptions{Duration: t.length.value, Timeout: a.timeout.value, MaxOverhead: float64(t.overhead)})
	a.report = output.Unsaid(session.Report())
	return err
}
