package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

// cellChars is where the text of a field is cut in a table.
const cellChars = 80

func instancesCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "instances CLASS TARGET",
		Short: "List the objects of a class",
		Long: `List the objects of a class, with the --fields that you name, and say how many more its subclasses have.
An interface or abstract class stands for all its subtypes.
An address holds until the collector next moves the object.`,
		Example: `  jsa instances java.lang.Thread 4242
  jsa instances 'byte[]' --sort size --top 100 4242
  jsa instances com.acme.Session --fields user.name,created --sort retained 4242`,
		Args: arguments("CLASS", "TARGET"),
	}
	query := census.Query{Progress: a.holdersStage}
	top := a.addTop(cmd, 20)
	cmd.Flags().StringVar(&query.Loader, "loader", "", loaderUsage)
	cmd.Flags().BoolVar(&query.Live, "live", false, liveUsage)
	fields := cmd.Flags().StringArray("fields", nil, "show these `FIELDS` of each object: steps as in an EXPR, such as id,cart.items[0]")
	order := cmd.Flags().String("sort", string(census.ByAddress), "list by `ORDER`: address, or the greatest size or retained size first; retained implies --live")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if query.Class, err = classname.Parse(args[0]); err != nil {
			return err
		}
		if query.Fields, err = expr.ParseStepsList(strings.Join(*fields, ",")); err != nil {
			return usagef("--fields: %w", err)
		} else if len(query.Fields) == 0 && len(*fields) > 0 {
			return usagef("--fields needs the name of a field, as in --fields id,user.name")
		}
		query.Order = census.Order(strings.ToLower(strings.TrimSpace(*order)))
		if !slices.Contains([]census.Order{census.ByAddress, census.BySize, census.ByRetained}, query.Order) {
			return usagef("--sort takes address, size or retained, not %q", *order)
		}
		if query.Limit, query.Text = top.limit(), cellChars; a.json {
			query.Text = inspectJSONChars
		}
		return answer(a, args[1], with(census.FindInstances, query), render.Instances)
	}
	return cmd
}
