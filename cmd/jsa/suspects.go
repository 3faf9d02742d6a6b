package main

import (
	"context"
	"fmt"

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
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 || len(args) == 2 {
				return nil
			}
			return fmt.Errorf("suspects takes a TARGET and at most one later target, and got %q", args)
		},
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		// last is the target that the verdict is about.
		last := args[len(args)-1]
		isHeld := func(name string) bool { return a.held != nil && a.held.isCalled(name) }
		text := func(p *render.Page, r suspects.Result) { render.Suspects(p, r, last, isHeld(last)) }
		if len(args) == 1 {
			return answer(a, last, func(ctx context.Context, jvm *attach.Session) (suspects.Result, error) {
				r, err := suspects.Take(ctx, jvm, a.holdersStage)
				render.Summarise(r)
				return r, err
			}, text)
		}
		return answerForPair(a, args[0], last, func(ctx context.Context, first, second *attach.Session) (r suspects.Result, notes []string, err error) {
			earlier, later := census.Target{Name: args[0], Session: first}, census.Target{Name: last, Session: second}
			switch reversed := !later.IsLive() && !later.Time().IsZero() && later.Time().Before(earlier.Time()); {
			case reversed && isHeld(earlier.Name):
				earlier, later, last = later, earlier, earlier.Name
			case reversed:
				notes = []string{last + " is the older of the two: to see what has grown since, name it first"}
			}
			r, err = suspects.Compare(ctx, earlier, later, a.holdersStage)
			render.Summarise(r)
			return r, notes, err
		}, text)
	}
	return cmd
}
