//go:build !filesonly

package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/trace"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

const probePatternHelp = `

PATTERN is a probe's name or any part of it, in any case, with - or __, after PROVIDER: if you like.
With * or ? it must cover the whole name.`

func probesCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "probes [PATTERN] PID",
		Short: "List the JVM's probes, and whether each will fire",
		Long:  "List HotSpot's DTrace probes with their arguments, whether each will fire in this JVM, and the flag it needs if not." + probePatternHelp,
		Example: `  jsa probes 4242
  jsa probes monitor 4242`,
		Args: patternAndTarget,
		RunE: func(_ *cobra.Command, args []string) error {
			pattern, name := splitPattern(args)
			return answer(a, name, func(_ context.Context, jvm *attach.Session) (list render.ProbeList, err error) {
				list.Probes, err = trace.List(jvm, string(pattern))
				return list, err
			}, render.Probes)
		},
	}
}
