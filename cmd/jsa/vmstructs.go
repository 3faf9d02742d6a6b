package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func vmstructsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "vmstructs [TYPE] TARGET",
		Short: "Show the JVM's tables of its own C++ types",
		Long: `Show the types, members and constants that HotSpot exports. The JVM is not stopped.
A TYPE that is no type's exact name is taken as a PATTERN.` + patternHelp,
		Example: `  jsa vmstructs Klass 4242
  jsa vmstructs 'G1*' 4242`,
		Args: patternAndTarget,
		RunE: func(_ *cobra.Command, args []string) error {
			pattern, name := splitPattern(args)
			return answer(a, name, peek(func(v *attach.View) (readout.Tables, error) { return readout.ReadTables(v.VM.Tables, pattern) }), render.Tables)
		},
	}
}
