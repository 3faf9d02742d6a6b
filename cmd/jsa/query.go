package main

import (
	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/query"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func queryCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query SQL TARGET",
		Short: "Ask about the heap's objects in SQL",
		Long: `Run one SELECT, in SQLite's dialect. A class is a table of its reachable objects, subtypes included.
Its columns are its fields, and _address, _class, _size, _retained and _value. An array has length.
A String, a box or an enum reads as its value, and other references as addresses.

An OBJECT is an address or an EXPR, and STEPS such as 'cart.items[0]' may follow it as a second argument.
  functions of an OBJECT:  get, address, bytes, path, retained
  tables of an OBJECT:     entries, elements, referrers; and of a thread: frames, locals

In 'jsa shell', a line that starts with select, with, values or explain is a query.`,
		Example: `  jsa query 'select user, count(*), sum(_retained) from "Session" group by user order by 3 desc' 4242
  jsa query --csv "select key, value from entries('com.acme.Shop.REPORTS')" 4242`,
		Args: arguments("SQL", "TARGET"),
	}
	q := query.Query{Progress: a.holdersStage}
	cmd.Flags().StringVar(&q.Loader, "loader", "", loaderUsage)
	csv := cmd.Flags().Bool("csv", false, "print CSV, in which no text is a formula to a spreadsheet")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		text := render.Query
		if *csv && a.json {
			return usagef("give --csv or --json, not both")
		} else if *csv {
			text = render.QueryCSV
		}
		if q.Statement, err = query.Parse(args[0]); err != nil {
			return err
		}
		return answer(a, args[1], with(query.Run, q), text)
	}
	return cmd
}
