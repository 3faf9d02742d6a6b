//go:build !filesonly

package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/profile"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/outfile"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

const maxRate, busiestThreads = 1000, 5

func profileCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile TARGET",
		Short: "Show where the CPU goes: which threads, and which methods",
		Long: `Divide the JVM's CPU time among Java, the collector, the compiler and native threads, and show the busiest
threads and methods. -o writes the sampled stacks for pprof or for a flame graph. The JVM needs no flag.
Where perf events are allowed, no thread is stopped. Otherwise, and with --wall, each is stopped while its
stack is copied; --max-pause bounds each such stop. Ctrl-C ends the profile early, and it is still written.` + patternHelp,
		Example: `  jsa profile 4242
  jsa profile 4242 --duration 30s --thread http-nio -o cpu.html
  jsa profile 4242 --wall --by-thread -o wall.folded`,
		Args: arguments("TARGET"),
	}
	var options profile.Options
	var format stackfile.Format
	var byThread bool
	length, top := duration{value: 10 * time.Second}, a.addTop(cmd, 15)
	out := a.addOptionalOutput(cmd, "write the stacks to this `file`, compressed if it ends in .gz", outfile.Create)
	flags := cmd.Flags()
	flags.Var(&length, "duration", "sample for this long")
	flags.BoolVar(&options.Wall, "wall", false, "sample the threads that wait as well")
	flags.BoolVar(&options.Mixed, "mixed", false, "add native frames")
	flags.StringVar((*string)(&options.Thread), "thread", "", "sample and list only the threads whose names fit this `PATTERN`")
	flags.BoolVar(&byThread, "by-thread", false, "start each folded stack with its thread's name")
	flags.IntVar(&options.Rate, "rate", 0, "take `HZ` samples for each second of a thread's time (default 100)")
	flags.Var(&options.Way, "sampler", "perf, which stops no thread, or ptrace (default perf where it is allowed)")
	flags.Var(&format, "format", formatUsage)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if flags.Changed("rate") && (options.Rate < 1 || options.Rate > maxRate) {
			return usagef("--rate must be from 1 to %d", maxRate)
		}
		if options.Wall && options.Way == profile.Perf {
			return usagef("--sampler perf does not see threads that wait: leave it out, or --wall")
		}
		if options.Duration = length.value; a.timeout.value > 0 && a.timeout.value <= length.value {
			return usagef("--timeout %v leaves no time for a profile of %v: give a shorter --duration", a.timeout.value, length.value)
		}
		writes := flags.Changed("output")
		for _, flag := range []string{"format", "force", "by-thread"} {
			if flags.Changed(flag) && !writes {
				return usagef("--%s needs -o", flag)
			}
		}
		take := func(ctx context.Context, jvm *attach.Session) (r render.Profiled, err error) {
			sampling, done := untilInterrupt(ctx)
			defer done()
			if writes {
				out.file.OutliveInterrupt()
			}
			r.Options, r.PID = options, jvm.PID()
			if r.Result, err = profile.Run(sampling, jvm, options); err != nil {
				return r, err
			}
			flame := render.ProfileFlame(jvm.Host(), r, jvm.Report())
			r.Callers = render.CallersOfJDK(r.Result)
			r.OutsideJDK, _ = render.Top(r.OutsideJDK, top.limit())
			r.Methods, r.MethodsLeftOut = render.Top(r.Methods, top.limit())
			threads := top.limit()
			if !top.given {
				threads = min(threads, busiestThreads)
			}
			if r.Threads, r.ThreadsLeftOut = render.Top(r.Threads, threads); !writes {
				return r, nil
			}
			if err := flame.Write(out, stackfile.Options{Format: format.For(out.name), ByThread: byThread}); err != nil {
				return r, err
			}
			written, err := out.commit(ctx)
			r.Written = &written
			return r, err
		}
		if writes {
			return answerInFile(out, args[0], take, render.Profile)
		}
		return answer(a, args[0], take, render.Profile)
	}
	return cmd
}
