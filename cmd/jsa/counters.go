package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func countersCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "counters [PATTERN] TARGET",
		Short: "List the performance counters",
		Long:  `List the performance counters that jstat reads. The JVM is not stopped.` + patternHelp,
		Example: `  jsa counters 4242
  jsa counters sun.gc.collector 4242`,
		Args: patternAndTarget,
		RunE: func(_ *cobra.Command, args []string) error {
			pattern, name := splitPattern(args)
			return answer(a, name, peek(func(v *attach.View) (readout.Counters, error) { return readout.ReadCounters(v, pattern) }), render.Counters)
		},
	}
}
