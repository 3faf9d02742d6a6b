//go:build !filesonly

package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/cli/outfile"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

func traceAllocCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "alloc",
		Short: "Show which classes are allocated, and where",
		Long: `Add up the allocations by class, arrays included. By default they are sampled, which needs no flag, costs
next to nothing and gives an estimate. --exact counts every object, and needs -XX:+DTraceAllocProbes.`,
		Example: `  jsa trace alloc 4242 --duration 30s --stacks -o alloc.pb.gz
  jsa trace alloc --exact -- java -jar app.jar`,
	}
	var exact, stacks, force bool
	var name string
	var format stackfile.Format
	var sums trace.Allocations
	flags := cmd.Flags()
	flags.BoolVar(&exact, "exact", false, "count every allocation, at about 1 µs each")
	flags.BoolVar(&stacks, "stacks", false, "add the allocation sites")
	flags.BoolVar(&sums.ByCount, "by-count", false, "sort the classes by their objects, not their bytes")
	flags.StringVarP(&name, "output", "o", "", "write a profile to this `file`, compressed if it ends in .gz")
	flags.Var(&format, "format", "pprof or folded (default folded if the file ends in .folded, .collapsed or .txt)")
	flags.BoolVar(&force, "force", false, "replace the file if it exists")

	var file *outfile.File
	a.traceKind(cmd, func(string) (kind trace.Kind, err error) {
		switch {
		case exact && stacks:
			return nil, usagef("--stacks goes with sampling, since a stack for every object would all but stop the JVM: leave out --exact")
		case flags.Changed("output") && (name == "" || name == "-" || name == "/dev/stdout"):
			return nil, usagef("-o needs the name of a file, since the summary goes to stdout")
		case name != "":
			if file, err = outfile.Create(name, force); err != nil {
				return nil, err
			}
			file.OutliveInterrupt()
			sums.Write = func(profile *stackfile.Profile) error {
				if err := profile.Write(file, stackfile.Options{Format: format.For(name)}); err != nil {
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
