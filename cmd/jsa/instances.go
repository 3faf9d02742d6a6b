package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
)

func instancesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "instances CLASS TARGET",
		Short: "List the objects of a class",
		Long: `List the objects of a class, in order of address, and say how many more its subclasses have.
An interface or abstract class stands for all its subtypes.
An address holds until the collector next moves the object.`,
		Example: `  jsa instances java.lang.Thread 4242
  jsa instances 'byte[]' --top 100 4242`,
		Args: arguments("CLASS", "TARGET"),
	}
	var query census.Query
	top := a.addTop(cmd, 20)
	cmd.Flags().StringVar(&query.Loader, "loader", "", loaderUsage)
	cmd.Flags().BoolVar(&query.Live, "live", false, liveUsage)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if query.Class, err = classname.Parse(args[0]); err != nil {
			return err
		}
		query.Limit = top.limit()
		return answer(a, args[1], with(census.FindInstances, query), render.Instances)
	}
	return cmd
}
