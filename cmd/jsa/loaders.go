package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func loadersCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "loaders TARGET",
		Short: "Show the classes and metaspace of each loader",
		Long: `Count the classes that each class loader has defined, and the metaspace that they take.
A loader's id outlasts a collection, and --loader takes it. Many small loaders of one class share a row.`,
		Example: `  jsa loaders 4242`,
		Args:    arguments("TARGET"),
	}
	const rows = 50
	top := a.addTop(cmd, rows)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answer(a, args[0], func(ctx context.Context, jvm *attach.Session) (readout.Loaders, error) {
			list, err := readout.TakeLoaders(ctx, jvm)
			list.Loaders, _ = render.Top(list.Loaders, top.limit())
			return list, err
		}, func(p *render.Page, list readout.Loaders) { render.Loaders(p, list, top.limit()) })
	}
	return cmd
}
