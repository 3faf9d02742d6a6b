package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func stackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stack TARGET",
		Short: "Print the threads' stacks, locks and deadlocks",
		Long: `Print the threads' stacks, locks and deadlocks, in the format of jstack.
The JVM need not answer: it may be suspended, collecting, or unable to reach a safepoint.`,
		Example: `  jsa stack 4242
  jsa stack --virtual --group 4242`,
		Args: arguments("TARGET"),
	}
	var q stack.Query
	cmd.Flags().BoolVar(&q.Virtual, "virtual", false, "add all virtual threads")
	cmd.Flags().BoolVarP(&q.Locks, "locks", "l", false, "add the java.util.concurrent locks that each thread owns (scans the heap)")
	cmd.Flags().BoolVar(&q.Mixed, "mixed", false, "add native frames, and the threads of native libraries")
	cmd.Flags().BoolVar(&q.Group, "group", false, "say who waits for whom, print identical stacks once, and fold recursion")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answer(a, args[0], func(ctx context.Context, jvm *attach.Session) (stack.Dump, error) {
			dump, err := stack.Take(ctx, jvm, q)
			render.AdviseStack(dump, jvm.PID())
			return dump, err
		}, render.Stack)
	}
	return cmd
}
