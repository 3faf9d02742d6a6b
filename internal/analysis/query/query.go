// Package query answers SQL about a heap. SQLite is the engine, and classes and collections are its virtual tables.
package query

import (
	"context"
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Query is a statement, and how to run it.
type Query struct {
	Statement Statement
	// Loader picks among classes of one name. Without it, a table has the objects of them all.
	Loader   string
	Progress heap.Progress
	// Memory bounds the engine's memory, and again that of the result. With 0, it depends on what is free.
	Memory target.Size
}

// Result is the rows of a query.
type Result struct {
	Columns []string `json:"columns"`
	Rows    [][]Cell `json:"rows"`
}

// Run is RunIn for a JVM.
func Run(ctx context.Context, jvm *attach.Session, q Query) (Result, error) {
	if jvm.IsLive() {
		// A wrong name costs no pause. Any other failure may come of reading a JVM that runs.
		_, err := attach.Peek(jvm, func(v *attach.View) (Result, error) {
			return Result{}, (&engine{ctx: ctx, Query: Query{Statement: q.Statement}, heap: v.Heap}).check()
		})
		if errors.Is(err, ErrInvalid) || errors.Is(err, heap.ErrNoSuch) || errors.Is(err, heap.ErrAmbiguous) {
			return Result{}, err
		}
	}
	if q.Statement.mayNeedFrames() {
		// Which threads are asked for shows only as the query runs, and a virtual thread's frames can lead to any compiled code.
		if err := jvm.Settle(ctx, 0); err != nil {
			return Result{}, err
		}
	}
	want := attach.Want{Scope: heap.Live, Holders: q.Statement.needsHolders()}
	return attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (Result, error) { return RunIn(ctx, ix, q) })
}

// RunIn runs a query on the objects of an index.
func RunIn(ctx context.Context, ix *heap.Index, q Query) (Result, error) {
	if q.Memory == 0 {
		q.Memory = affordableMemory()
	}
	e := &engine{ctx: ctx, Query: q, heap: ix.Heap, ix: ix, outside: map[target.Address]bool{}, routes: map[string]*route{}}
	e.known, e.recent = wellknown.NewReader(ix.Heap), new(recentCells)
	e.textTests, e.runaway = q.Statement.tokens.textTests(), q.Statement.tokens.runaway()
	return e.run()
}

// affordableMemory leaves room for the result beside the engine, and for printing it.
func affordableMemory() target.Size {
	const least, most, share = 16 << 20, 1 << 30, 6
	free, err := procfs.FreeMemory()
	if err != nil {
		return most
	}
	if now, err := procfs.OwnFootprint(); err == nil {
		free = min(free, now.MappableLeft())
	}
	return min(max(free/share, least), most)
}
