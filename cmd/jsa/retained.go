package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

const maxRetainedDepth = 16

func retainedCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retained TARGET",
		Short: "Show what holds the most memory",
		Long: `Show the static fields, threads and frames that keep the most memory alive. Class loaders and
the insides of collections are looked through, and many small holders of one class are summed.
Under a large holder it goes down by itself, for as long as one object or class has most of it.
Weak, soft and phantom references do not retain. The JVM is stopped only while its heap is copied.`,
		Example: `  jsa retained 4242
  jsa retained --under com.acme.Registry.SESSIONS --depth 2 4242`,
		Args: arguments("TARGET"),
	}
	query := a.holdersQuery(cmd)
	under := cmd.Flags().String("under", "", "show what the object `EXPR` retains")
	depth := cmd.Flags().Int("depth", 1, "show this many levels")
	top := a.addTop(cmd, 20)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *depth < 1 || *depth > maxRetainedDepth {
			return usagef("--depth must be from 1 to %d", maxRetainedDepth)
		}
		if cmd.Flags().Changed("under") {
			object, err := expr.Parse(*under)
			if err != nil {
				return usagef("%w", err)
			}
			query.Object = &object
		}
		return answer(a, args[0], func(ctx context.Context, jvm *attach.Session) (holders.Tree, error) {
			return holders.Retained(ctx, jvm, *query, holders.Limits{Depth: *depth, Width: top.limit(), Descend: true})
		}, render.Retained)
	}
	return cmd
}
