package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func classesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "classes [PATTERN] TARGET",
		Short: "List the loaded classes",
		Long:  `List the loaded classes, with the address of each, its instance size and its loader.` + patternHelp,
		Example: `  jsa classes HashMap 4242
  jsa classes 'com.acme.*Cache' 4242`,
		Args: patternAndTarget,
	}
	top := a.addTop(cmd, 0)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		pattern, name := splitPattern(args)
		return answer(a, name, func(ctx context.Context, jvm *attach.Session) (readout.Classes, error) {
			list, err := readout.TakeClasses(ctx, jvm, pattern)
			list.Classes, _ = render.Top(list.Classes, top.limit())
			return list, err
		}, render.Classes)
	}
	return cmd
}
