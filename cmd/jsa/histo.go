package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

const liveUsage = "leave out what a full collection would free"

func histoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "histo TARGET",
		Short: "Count the heap's objects by class",
		Long: `Count the heap's objects by class, in the table of jmap -histo. No collection is forced.
Under ZGC and Shenandoah only reachable objects can be counted.`,
		Example: `  jsa histo 4242
  jsa histo --live --top 20 4242`,
		Args: arguments("TARGET"),
	}
	top, live := a.addTop(cmd, 0), cmd.Flags().Bool("live", false, liveUsage)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answer(a, args[0], func(ctx context.Context, jvm *attach.Session) (census.Histogram, error) {
			h, err := census.TakeHistogram(ctx, jvm, *live)
			h.Classes, h.LeftOut = render.Top(h.Classes, top.limit())
			return h, err
		}, render.Histogram)
	}
	return cmd
}
