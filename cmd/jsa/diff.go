package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/growth"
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
		return answerWith(a, func(ctx context.Context) reading[growth.Result] {
			r := readPair(ctx, a, args[0], args[1], func(first, second *attach.JVM) (growth.Result, error) {
				return growth.Take(ctx, growth.Target{Name: args[0], JVM: first}, growth.Target{Name: args[1], JVM: second}, !*live)
			})
			if r.result.Live && !*live {
				r.report.Notes = append(r.report.Notes, "garbage cannot be walked under ZGC or Shenandoah, so it is left out of both targets")
			}
			r.result.Classes, r.result.LeftOut = render.Top(r.result.Classes, top.limit())
			return r
		}, render.Growth)
	}
	return cmd
}

// readPair opens both targets before it reads either, so that a wrong second name costs the first no pause.
func readPair[T any](ctx context.Context, a *app, nameA, nameB string, read func(first, second *attach.JVM) (T, error)) reading[T] {
	var second reading[T]
	open := func(a *app, read func(first, second *attach.JVM) (T, error)) reading[T] {
		return readTarget(ctx, a, nameA, func(ctx context.Context, first *attach.JVM) (T, error) {
			second = readTarget(ctx, a, nameB, func(_ context.Context, jvm *attach.JVM) (T, error) { return read(first, jvm) })
			return second.result, second.err
		})
	}
	bothRun := false
	r := open(a, func(first, second *attach.JVM) (result T, err error) {
		if bothRun = first.IsLive() && second.IsLive(); bothRun {
			return result, nil
		}
		return read(first, second)
	})
	if bothRun {
		// --max-pause bounds all stops together, and a JVM's share is fixed when it is opened.
		halved := *a
		halved.maxPause.value /= 2
		r = open(&halved, read)
	}
	r.source, r.report = cmp.Or(second.source, r.source), growth.Join(r.report, second.report)
	return r
}
