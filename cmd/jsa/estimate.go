package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func estimateCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "estimate TARGET",
		Short: "Estimate the heap's size in other pointer modes",
		Long: `Estimate what the reachable objects would take with compressed oops on and off, at 8-, 16- and
32-byte alignment, and with compact headers. The JVM is stopped only while its heap is copied.`,
		Example: `  jsa estimate 4242
  jsa estimate --json --top 5 app.core`,
		Args: arguments("TARGET"),
	}
	top := a.addTop(cmd, 10)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answer(a, args[0], with(estimate.Take, top.limit()), render.Estimate)
	}
	return cmd
}
