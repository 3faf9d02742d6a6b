package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func propsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "props [PATTERN] TARGET",
		Short: "List the system properties",
		Long:  `List the system properties as they are now.` + patternHelp,
		Example: `  jsa props 4242
  jsa props user. 4242`,
		Args: patternAndTarget,
		RunE: func(_ *cobra.Command, args []string) error {
			pattern, name := splitPattern(args)
			return answer(a, name, with(readout.TakeProperties, pattern), render.Properties)
		},
	}
}
