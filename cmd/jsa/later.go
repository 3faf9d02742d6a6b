package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

// targetAndLater checks the arguments of a command that takes TARGET [LATER].
func targetAndLater(cmd *cobra.Command, args []string) error {
	if len(args) == 1 || len(args) == 2 {
		return nil
	}
	return fmt.Errorf("%s takes a TARGET and at most one later target, and got %q", cmd.Name(), args)
}

func (a *app) isHeld(name string) bool { return a.held != nil && a.held.isCalled(name) }

// answerForGrowth compares TARGET and LATER. In the shell, whose moment is TARGET, the other may be the earlier one.
func answerForGrowth[T any](a *app, args []string, compare func(ctx context.Context, earlier, later census.Target) (T, error), text func(*render.Page, T)) error {
	return answerForPair(a, args[0], args[1], func(ctx context.Context, first, second *attach.Session) (r T, notes []string, err error) {
		earlier, later := census.Target{Name: args[0], Session: first}, census.Target{Name: args[1], Session: second}
		switch reversed := !later.IsLive() && !later.Time().IsZero() && later.Time().Before(earlier.Time()); {
		case reversed && a.isHeld(earlier.Name):
			earlier, later = later, earlier
		case reversed:
			notes = []string{later.Name + " is the older of the two: to see what has grown since, name it first"}
		}
		r, err = compare(ctx, earlier, later)
		return r, notes, err
	}, text)
}
