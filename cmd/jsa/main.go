// Command jsa answers questions about a HotSpot JVM by reading its memory from outside.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// usualGCPercent is high because jsa's own collections would fall into the JVM's pause.
const usualGCPercent = 400

// globals are the flags that every command has.
type globals struct {
	json, sudo        bool
	maxPause, timeout duration
	tempDir, sysroot  string
	assume            *fieldmodel.Options
}

// app is one run of a command: its streams, its global flags, and what it did to the JVM.
type app struct {
	stdout, stderr io.Writer
	globals
	// interrupt ends with Ctrl-C, where that does not end the process.
	interrupt context.Context
	// held is set within the shell.
	held *heldTarget

	// jsonLines is set for a command that prints one object on each line.
	jsonLines bool
	// reads32Bit is set for a command that is right on a 32-bit JVM.
	reads32Bit bool
	// started is set once cobra has accepted the command line.
	started bool
	// flags are those of the command that ran.
	flags  *pflag.FlagSet
	report attach.Report
	// source is the target, once it is known, for the JSON of a failure.
	source render.Source
	// exitAs, if set, gives the exit code of what the command has run: a JVM, for which it waits, or the shell's lines.
	exitAs func() int
}

func newApp(stdout, stderr io.Writer) *app {
	return &app{stdout: stdout, stderr: stderr, interrupt: context.Background(), report: attach.Report{Complete: true}}
}

func main() {
	guardHost()
	// A closed pipe must not swallow the warnings, so it becomes a write error. Ctrl-C keeps its
	// default: the process dies at once, and the kernel releases the JVM.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	debug.SetGCPercent(usualGCPercent)
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

func run(args []string, stdout, stderr io.Writer) int {
	a := newApp(stdout, stderr)
	err := a.execute(a.rootCommand(), args)
	if code, ran := a.rerun(args, err); ran {
		return code
	}
	code := a.finish(err)
	if a.exitAs != nil {
		return a.exitAs()
	}
	return int(code)
}

func (a *app) execute(root *cobra.Command, args []string) (err error) {
	defer catchPanic(&err)
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	a.flags = cmd.Flags()
	if err == nil || a.started {
		return explainOrder(cmd, err)
	}
	// Parsing may have ended before it came to --json.
	if a.json = a.json || slices.Contains(args, "--json"); errors.Is(err, errUsage) {
		return err
	}
	if explained := explainCommand(cmd, err); explained != nil {
		return explained
	}
	// Cobra spreads its suggestions over several lines.
	return usagef("%s: see '%s --help'", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
}

func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error, which is a bug in jsa: %v", cause)
	}
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "jsa",
		Short: "Inspect a HotSpot JVM from outside",
		Long: `jsa answers questions about a HotSpot JVM by reading its memory from outside.

TARGET is a pid, a core, snapshot or heap dump file, or a main class or jar name that fits exactly one running JVM.`,
		Example: `  jsa ps                          # find the pid
  jsa top 4242                    # the CPU is at 100%
  jsa suspects 4242               # the heap fills up
  jsa memory 4242                 # the process outgrows its heap
  jsa stack --group app.jar       # it hangs
  jsa snapshot 4242 -o app.snap   # keep the evidence before a restart`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// Cobra would check these only after this hook.
			if cmd.ValidateRequiredFlags() != nil {
				return fmt.Errorf("%s needs -o FILE", cmd.Name())
			}
			err := cmd.ValidateFlagGroups()
			a.started = err == nil
			return err
		},
	}
	versionOnly := root.Flags().Bool("version", false, "show which build of jsa this is")
	root.RunE = func(*cobra.Command, []string) error {
		if *versionOnly {
			return a.showVersion()
		}
		return root.Help()
	}
	root.SetFlagErrorFunc(explainFlag)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	a.maxPause, a.timeout = duration{value: attach.DefaultMaxPause}, duration{zeroMeansNone: true}
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON object")
	flags.BoolVar(&a.sudo, "sudo", false, "run again through sudo if access is refused")
	flags.Var(&a.maxPause, "max-pause", "stop the JVM for at most this long, all stops together")
	flags.Var(&a.timeout, "timeout", "give up after this long")
	flags.StringVar(&a.tempDir, "tmpdir", "", "use this `directory` for a copy of the heap and its index if memory is short, and to unpack a file")
	flags.StringVar(&a.sysroot, "sysroot", "", "look in this `directory` for the files that a core lacks")
	flags.Func("assume", "size the objects of a heap dump as under these JVM `options`, instead of inferring them", func(typed string) error {
		options, err := fieldmodel.ParseOptions(typed)
		a.assume = &options
		return err
	})
	a.addCommands(root)
	return root
}

// arguments accepts exactly the named arguments, and names what is missing.
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == len(names) {
			return nil
		}
		return fmt.Errorf("%s takes the arguments [%s], and got %q%s", cmd.Name(), strings.Join(names, " "), args, explainArguments(cmd, names, args))
	}
}

func usagef(format string, args ...any) error { return target.Errorf(errUsage, format, args...) }
