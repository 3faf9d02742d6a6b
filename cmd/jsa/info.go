package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func infoCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "info TARGET",
		Short: "Show the version, arguments, uptime and memory",
		Long: `Show the JVM's version, collector, arguments and uptime, the size of each space, and the count and time of
the collector's pauses. The JVM is not stopped.`,
		Example: `  jsa info 4242`,
		Args:    arguments("TARGET"),
		RunE: func(_ *cobra.Command, args []string) error {
			return answer(a, args[0], with(readout.TakeInfo, false), render.Info)
		},
	}
}
