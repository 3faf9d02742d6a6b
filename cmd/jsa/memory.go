package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/memory"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func memoryCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "memory TARGET",
		Short: "Explain the whole RSS, inside and outside the heap",
		Long: `Divide the JVM's resident memory into heap, metaspace, code, stacks, files and malloc, beside its
container's limit. It needs no flag and no restart, and stops the JVM once, as for a snapshot.`,
		Example: `  jsa memory 4242`,
		Args:    arguments("TARGET"),
		RunE: func(_ *cobra.Command, args []string) error {
			return answer(a, args[0], memory.Take, render.Memory)
		},
	}
}
