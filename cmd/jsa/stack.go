package main

import (
	"context"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

// Where the strings, arrays and collections in locals are cut.
const localTextChars, localElements = 200, 20

func stackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stack TARGET",
		Short: "Print the threads' stacks, locks and deadlocks",
		Long: `Print the threads' stacks, locks and deadlocks, in the format of jstack.
The JVM need not answer: it may be suspended, collecting, or unable to reach a safepoint.` + patternHelp,
		Example: `  jsa stack 4242
  jsa stack --virtual --group 4242
  jsa stack --locals --thread http-nio 4242`,
		Args: arguments("TARGET"),
	}
	var q stack.Query
	cmd.Flags().BoolVar(&q.Virtual, "virtual", false, "add all virtual threads")
	cmd.Flags().BoolVarP(&q.Locks, "locks", "l", false, "add the java.util.concurrent locks that each thread owns (scans the heap)")
	cmd.Flags().BoolVar(&q.Mixed, "mixed", false, "add native frames, and the threads of native libraries")
	cmd.Flags().BoolVar(&q.Group, "group", false, "say who waits for whom, print identical stacks once, and fold recursion")
	cmd.Flags().BoolVar(&q.Locals, "locals", false, "add the arguments and local variables of each frame")
	cmd.Flags().StringVar((*string)(&q.Thread), "thread", "", "show only the threads whose names fit this `PATTERN`")
	limits := inspect.Limits{Elements: localElements, Text: localTextChars}
	cmd.Flags().IntVar(&limits.Depth, "depth", 0, "with --locals, open this many levels of each object")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case q.Locals && q.Group:
			return usagef("--group prints one stack for many threads, whose --locals differ: narrow the dump with --thread instead")
		case limits.Depth != 0 && !q.Locals:
			return usagef("--depth needs --locals")
		case limits.Depth < 0 || limits.Depth > inspect.MaxDepth:
			return usagef("--depth must be from 0 to %d", inspect.MaxDepth)
		case a.json:
			limits.Text = inspectTextChars
		}
		if q.Show = limits; q.Locals && q.Virtual && q.Thread == "" {
			// What is kept of so many threads is large, and the usual slack would multiply it.
			debug.SetGCPercent(100)
		}
		return answer(a, args[0], func(ctx context.Context, jvm *attach.Session) (stack.Dump, error) {
			dump, err := stack.Take(ctx, jvm, q)
			render.AdviseStack(dump, jvm.PID())
			return dump, err
		}, render.Stack)
	}
	return cmd
}
