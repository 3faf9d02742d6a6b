package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

func referrersCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "referrers EXPR TARGET",
		Short: "Show all that points at an object, by class and field",
		Long: `Count the fields, array elements, static fields and roots that point at an object, with some addresses of each kind.
Soft, weak, phantom and final references are marked. Garbage that points at the object is left out.`,
		Example: `  jsa referrers com.acme.Config.INSTANCE 4242
  jsa referrers 0x7ff8a1230 --examples 30 4242`,
		Args: arguments("EXPR", "TARGET"),
	}
	query := a.holdersQuery(cmd)
	top := a.addTop(cmd, 20)
	examples := cmd.Flags().Int("examples", 3, "show the addresses of `N` objects in each row, or of all with 0")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		object, err := expr.Parse(args[0])
		if err != nil {
			return usagef("%w", err)
		}
		if *examples < 0 {
			return usagef("--examples takes a number of 0 or more, and got %d", *examples)
		}
		query.Object = &object
		return answer(a, args[1], func(ctx context.Context, jvm *attach.Session) (holders.Referrers, error) {
			return holders.FindReferrers(ctx, jvm, *query, holders.ReferrerLimits{Top: top.limit(), Examples: *examples})
		}, render.Referrers)
	}
	return cmd
}
