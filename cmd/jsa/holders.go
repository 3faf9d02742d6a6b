package main

import (
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/cli/progress"
)

const loaderUsage = "pick among classes of one name by the id, name, class or address of their `LOADER`"

// holdersQuery gives a command --loader, and a query that shows progress.
func (a *app) holdersQuery(cmd *cobra.Command) *holders.Query {
	query := &holders.Query{Progress: a.holdersStage}
	cmd.Flags().StringVar(&query.Loader, "loader", "", loaderUsage)
	return query
}

// holdersStage begins a stage of the search for holders. The JVM runs again by then, and garbage must not count
// against the memory that was planned. The large slices hold no pointers, so a collection is cheap.
func (a *app) holdersStage(label string, total int64) heap.Meter {
	debug.SetGCPercent(5)
	// The tables lie outside Go's heap, and cannot take over what the stage before has left there.
	debug.FreeOSMemory()
	return progress.Steps(a.stderr, label, total)
}
