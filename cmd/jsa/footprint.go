package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

func footprintCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "footprint EXPR TARGET",
		Short: "Show what one object reaches and retains, by class",
		Long: `Count what an object reaches through strong references, and the part of that which it alone keeps alive.
Class objects, and so static fields, are entered only if the object retains them.`,
		Example: `  jsa footprint com.acme.Registry.SESSIONS 4242`,
		Args:    arguments("EXPR", "TARGET"),
	}
	query := a.holdersQuery(cmd)
	top := a.addTop(cmd, 20)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		object, err := expr.Parse(args[0])
		if err != nil {
			return usagef("%w", err)
		}
		query.Object = &object
		return answer(a, args[1], func(ctx context.Context, jvm *attach.Session) (holders.Footprint, error) {
			return holders.Measure(ctx, jvm, *query, top.limit())
		}, render.Footprint)
	}
	return cmd
}
