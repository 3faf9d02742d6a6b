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
		Use:     "loaders TARGET",
		Short:   "Count the classes of each loader",
		Long:    `Count the classes that each class loader has defined.`,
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
		}, render.Loaders)
	}
	return cmd
}
