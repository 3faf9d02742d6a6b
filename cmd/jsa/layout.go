package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/layout"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
)

func layoutCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "layout CLASS TARGET",
		Short: "Show where the JVM has put a class's fields",
		Long: `Show the layout of a loaded class, from the JVM's own field tables: the header, inherited
and injected fields, gaps and the instance size. The JVM is stopped while they are read.
With --as, predict the layout after a restart with those options added.`,
		Example: `  jsa layout java.util.HashMap.Node 4242
  jsa layout 'int[]' 4242
  jsa layout --static --loader app Config 4242
  jsa layout --as -XX:+UseCompactObjectHeaders java.lang.String 4242
  jsa layout --as '-Xmx40g -XX:ObjectAlignmentInBytes=16' HashMap.Node 4242`,
		Args: arguments("CLASS", "TARGET"),
	}
	var query layout.Query
	cmd.Flags().BoolVar(&query.Static, "static", false, "show the static fields instead")
	cmd.Flags().StringVar(&query.Loader, "loader", "", loaderUsage)
	as := cmd.Flags().StringArray("as", nil, "predict the layout under these JVM `OPTIONS`")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if query.Class, err = classname.Parse(args[0]); err != nil {
			return err
		}
		if len(*as) > 0 {
			options, err := fieldmodel.ParseOptions(strings.Join(*as, " "))
			if err != nil {
				return usagef("--as: %v", err)
			}
			query.As = &options
		}
		return answer(a, args[1], with(layout.Take, query), render.Layout)
	}
	return cmd
}
