//go:build !filesonly

package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/outfile"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

// formatUsage is the help of --format, wherever stacks are written.
const formatUsage = "html, folded or pprof (default html for .html, folded for .folded, .collapsed and .txt, else pprof)"

func traceAllocCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alloc",
		Short: "Show which classes are allocated, and where",
		Long: `Add up the allocations by class, arrays included. By default they are sampled, which needs no flag, costs
next to nothing and gives an estimate. --exact counts every object, and needs -XX:+DTraceAllocProbes.`,
		Example: `  jsa trace alloc 4242 --duration 30s -o alloc.html
  jsa trace alloc --exact -- java -jar app.jar`,
	}
	var exact, byThread, force bool
	var name string
	var format stackfile.Format
	var sums trace.Allocations
	flags := cmd.Flags()
	flags.BoolVar(&exact, "exact", false, "count every allocation, at the cost of a probe for each")
	flags.BoolVar(&sums.Sites, "stacks", false, "list the allocation sites; a file has them anyway")
	flags.BoolVar(&sums.ByCount, "by-count", false, "sort the classes by their objects, not their bytes")
	flags.StringVarP(&name, "output", "o", "", "write a flame graph or a profile to this `file`, compressed if it ends in .gz")
	flags.Var(&format, "format", formatUsage)
	flags.BoolVar(&byThread, "by-thread", false, "start each folded stack with its thread")
	flags.BoolVar(&force, "force", false, "replace the file if it exists")

	var file *outfile.File
	a.traceKind(cmd, func(string) (kind trace.Kind, err error) {
		stacks := !exact && (sums.Sites || name != "" && !flags.Changed("stacks"))
		switch {
		case exact && sums.Sites:
			return nil, usagef("--stacks goes with sampling, since a stack for every object would all but stop the JVM: leave out --exact")
		case byThread && (!stacks || name == ""):
			return nil, usagef("--by-thread splits the sampled stacks in a file: give -o FILE, and neither --exact nor --stacks=false")
		case flags.Changed("output") && (name == "" || name == "-" || name == "/dev/stdout"):
			return nil, usagef("-o needs the name of a file, since the summary goes to stdout")
		case name != "":
			if file, err = outfile.Create(name, force); err != nil {
				return nil, err
			}
			file.OutliveInterrupt()
			sums.Write = func(profile *stackfile.Profile, outcome attach.Report) error {
				options := stackfile.Options{Format: format.For(name), ByThread: byThread}
				if err := render.AllocationFlame(a.source, profile, outcome, exact).Write(file, options); err != nil {
					return err
				}
				_, err := file.Commit()
				return err
			}
		}
		if exact {
			return &trace.ExactAlloc{Allocations: sums}, nil
		}
		return &trace.SampledAlloc{Allocations: sums, Stacks: stacks}, nil
	})
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if file != nil {
			file.Discard()
		}
		return err
	}
	return cmd
}
