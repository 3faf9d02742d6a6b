package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func duplicatesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "duplicates TARGET",
		Short: "Find duplicate values, and empty or oversized collections",
		Long: `Find duplicate strings, primitive arrays and boxes, and empty or oversized collections, among the
reachable objects, and the fields that own the wasted bytes. The JVM is stopped only while its heap is copied.
Each kind lists at most ` + render.Thousands(waste.MaxGroups) + ` rows, and its total covers the rest too.`,
		Example: `  jsa duplicates 4242
  jsa duplicates --top 50 app.snap`,
		Args: arguments("TARGET"),
	}
	top := a.addTop(cmd, 10)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answer(a, args[0], with(waste.Take, top.limit()), render.Waste)
	}
	return cmd
}
