package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func suspectsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suspects TARGET [LATER]",
		Short: "Name what looks like a leak",
		Long: `Say what piles up, how much of it there is, which field holds it, and which command shows more.
With LATER, rank by the growth under each holder, which finds a slow leak in a large heap.
The JVM is stopped only while its heap is copied.`,
		Example: `  jsa suspects 4242
  jsa suspects before.snap 4242`,
		Args: targetAndLater,
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		// last is the target that the verdict is about.
		last := args[len(args)-1]
		text := func(p *render.Page, r suspects.Result) { render.Suspects(p, r, last, a.isHeld(last)) }
		if len(args) == 1 {
			return answer(a, last, func(ctx context.Context, jvm *attach.Session) (suspects.Result, error) {
				r, err := suspects.Take(ctx, jvm, a.holdersStage)
				render.Summarise(r)
				return r, err
			}, text)
		}
		return answerForGrowth(a, args, func(ctx context.Context, earlier, later census.Target) (suspects.Result, error) {
			last = later.Name
			r, err := suspects.Compare(ctx, earlier, later, a.holdersStage)
			render.Summarise(r)
			return r, err
		}, text)
	}
	return cmd
}
