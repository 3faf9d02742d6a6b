package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/memory"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func memoryCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "memory TARGET [LATER]",
		Short: "Explain the whole RSS, inside and outside the heap",
		Long: `Divide the JVM's resident memory into heap, metaspace, code, stacks, files and malloc, beside its
container's limit. It needs no flag and no restart, and stops the JVM once, as for a snapshot.
Where a part stands out, it says so, with the usual remedy. With LATER it shows what has grown.`,
		Example: `  jsa memory 4242
  jsa memory before.snap 4242`,
		Args: targetAndLater,
		RunE: func(_ *cobra.Command, args []string) error {
			summarised := func(j memory.Judged, err error) (memory.Judged, error) {
				render.SummariseMemory(j)
				return j, err
			}
			if len(args) == 1 {
				return answer(a, args[0], func(ctx context.Context, jvm *attach.Session) (memory.Judged, error) {
					return summarised(memory.Examine(ctx, jvm))
				}, render.JudgedMemory)
			}
			return answerForGrowth(a, args, func(ctx context.Context, earlier, later census.Target) (memory.Judged, error) {
				return summarised(memory.Compare(ctx, earlier, later))
			}, render.JudgedMemory)
		},
	}
}
