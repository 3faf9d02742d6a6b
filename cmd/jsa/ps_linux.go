//go:build !filesonly

package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/discover"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/cli/sudo"
)

func psCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ps",
		Short: "List the running JVMs",
		Long:  `List the JVMs that can be seen from here, in containers too. None is stopped.`,
		Example: `  jsa ps
  jsa ps -q | xargs -n1 jsa info`,
		Args: arguments(),
	}
	quiet := cmd.Flags().BoolP("quiet", "q", false, "print only the pids")
	cmd.RunE = func(_ *cobra.Command, _ []string) error {
		ctx, cancel := a.deadline()
		defer cancel()
		list, report, err := discover.JVMs(ctx, !*quiet)
		if err != nil {
			return err
		}
		if a.sudo && sudo.CanCure(list.Refusal) {
			return list.Refusal // the rerun prints the list
		}
		a.report = report
		render.AdviseProcesses(list)
		if *quiet {
			return show(a, 0, list, render.PIDs)
		}
		return show(a, 0, list, render.Processes)
	}
	return cmd
}
