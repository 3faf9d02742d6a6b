//go:build !filesonly

package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/profile"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

const maxRate = 1000

func profileCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile TARGET -o FILE",
		Short: "Sample where the threads spend their time",
		Long: `Sample the stacks of the running threads, and write them for pprof or for a flame graph. The JVM needs
no flag. One thread is stopped at a time, wherever it is, while its stack is copied; --max-pause bounds each
such stop. Ctrl-C ends the profile early, and it is still written.`,
		Example: `  jsa profile 4242 --duration 30s -o cpu.html
  jsa profile 4242 --wall -o wall.folded`,
		Args: arguments("TARGET"),
	}
	var options profile.Options
	var format stackfile.Format
	length, out, top := duration{value: 10 * time.Second}, a.addOutput(cmd), a.addTop(cmd, 15)
	flags := cmd.Flags()
	flags.Var(&length, "duration", "sample for this long")
	flags.BoolVar(&options.Wall, "wall", false, "sample the threads that wait as well")
	flags.BoolVar(&options.Mixed, "mixed", false, "add native frames")
	flags.IntVar(&options.Rate, "rate", 0, "sample each thread `HZ` times a second (default 100, or less to keep the pauses short)")
	flags.Var(&format, "format", formatUsage)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if flags.Changed("rate") && (options.Rate < 1 || options.Rate > maxRate) {
			return usagef("--rate must be from 1 to %d", maxRate)
		}
		if options.Duration = length.value; a.timeout.value > 0 && a.timeout.value <= length.value {
			return usagef("--timeout %v leaves no time for a profile of %v: give a shorter --duration", a.timeout.value, length.value)
		}
		return answerInFile(out, args[0], func(ctx context.Context, jvm *attach.Session) (r render.Profiled, err error) {
			sampling, done := untilInterrupt(ctx)
			defer done()
			out.file.OutliveInterrupt()
			if r.Result, err = profile.Run(sampling, jvm, options); err != nil {
				return r, err
			}
			if err := render.ProfileFlame(jvm, r.Result).Write(out, stackfile.Options{Format: format.For(out.name)}); err != nil {
				return r, err
			}
			r.Methods, r.LeftOut = render.Top(r.Methods, top.limit())
			r.Written, err = out.commit(ctx)
			return r, err
		}, render.Profile)
	}
	return cmd
}
