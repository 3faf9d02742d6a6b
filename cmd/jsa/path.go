package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func pathCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "path EXPR|CLASS TARGET",
		Short: "Show why an object, or the objects of a class, are alive",
		Long: `Show the shortest strong path from a root to an object. Static fields and threads are preferred to
the JVM's other roots, and those to stacks. For a class, the paths of its instances are merged and counted,
across the threads of a pool and the copies of a class too.
An interface or abstract class stands for all its subtypes.`,
		Example: `  jsa path 0x7ff8a1230 4242
  jsa path com.acme.Session 4242`,
		Args: arguments("EXPR|CLASS", "TARGET"),
	}
	query := a.holdersQuery(cmd)
	top := a.addTop(cmd, 5)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		subject, err := holders.ParseSubject(args[0])
		if err != nil {
			return usagef("%w", err)
		}
		return answer(a, args[1], func(ctx context.Context, jvm *attach.Session) (holders.Paths, error) {
			return holders.FindPaths(ctx, jvm, subject, *query, top.limit())
		}, render.Paths)
	}
	return cmd
}
