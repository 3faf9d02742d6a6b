package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func diffCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Show the growth of each class between two targets",
		Long: `Show how the objects of each class changed from the target A to the target B, biggest change first.
Only reachable objects are compared, since garbage comes and goes with each collection.
Two running JVMs get half of --max-pause each.`,
		Example: `  jsa snapshot 4242 -o before.snap
  jsa diff before.snap 4242`,
		Args: arguments("A", "B"),
	}
	top := a.addTop(cmd, 25)
	live := cmd.Flags().Bool("live", true, "compare only reachable objects; --live=false counts garbage too")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answerForPair(a, args[0], args[1], func(ctx context.Context, first, second *attach.Session) (census.Diff, []string, error) {
			r, err := census.TakeDiff(ctx, census.Target{Name: args[0], Session: first}, census.Target{Name: args[1], Session: second}, !*live)
			r.Classes, r.LeftOut = render.Top(r.Classes, top.limit())
			return r, r.Notes, err
		}, render.Growth)
	}
	return cmd
}
