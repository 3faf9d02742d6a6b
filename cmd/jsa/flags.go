package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func flagsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "flags [PATTERN] TARGET",
		Short: "List the -XX flags and what set them",
		Long:  `List the -XX flags that something has set, or all those that fit a pattern. The JVM is not stopped.` + patternHelp,
		Example: `  jsa flags 4242
  jsa flags HeapSize 4242`,
		Args: patternAndTarget,
	}
	all := cmd.Flags().Bool("all", false, "list the flags that have their default values too")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		a.reads32Bit = true
		pattern, name := splitPattern(args)
		return answer(a, name, peek(func(v *attach.View) (readout.Flags, error) { return readout.ReadFlags(v.VM, pattern, *all) }), render.Flags)
	}
	return cmd
}
