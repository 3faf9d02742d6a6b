// Package report gathers, from one capture, all that the page of `report` shows.
package report

import (
	"cmp"
	"context"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/layout"
	"github.com/jsa-tools/jsa/internal/analysis/memory"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/procfs"
)

const (
	mostGroups = 10
	treeDepth  = 12
	treeWidth  = 20
)

// Report is a JVM and its reachable objects.
type Report struct {
	Host       string
	PID        procfs.PID
	Taken      time.Time
	Disclosure Disclosure
	Outcome    attach.Report

	Info      readout.Info
	Encoding  layout.Encoding
	Histogram census.Histogram
	Suspects  suspects.Result
	Holders   holders.Tree
	Waste     waste.Result
	Estimate  estimate.Result
	Threads   stack.Dump
	// Memory is nil for a target that does not tell what was resident.
	Memory *memory.Judged
}

// Take captures the heap once, and runs every analysis on that copy.
func Take(ctx context.Context, jvm *attach.Session, disclosure Disclosure, progress heap.Progress) (Report, error) {
	r := Report{Host: jvm.RanOn(), PID: jvm.PID(), Disclosure: disclosure}
	var err error
	if r.Info, err = readout.TakeInfo(ctx, jvm, true); err != nil {
		return r, err
	}
	var virtual stack.VirtualCount
	if r.Taken = jvm.Time(); !jvm.IsDump() {
		virtual = stack.CountVirtual(jvm)
		r.Encoding, _ = attach.Peek(jvm, func(v *attach.View) (layout.Encoding, error) { return layout.EncodingOf(v.VM), nil })
	}
	if err := settle(ctx, jvm); err != nil {
		return r, err
	}
	threads := threadReader{jvm: jvm}
	want := attach.Want{MemoryPerByte: waste.MemoryPerByte, Holders: true, InStop: func(v *attach.View) error {
		r.Taken = jvm.Time()
		return threads.inStop(v)
	}}
	r, err = attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (_ Report, err error) {
		// These come first, since deep stacks need code that the running JVM may free.
		if r.Threads, err = threads.read(ix); err != nil {
			return r, err
		}
		return analyse(ctx, ix, jvm, r, progress)
	})
	if err == nil {
		r.Memory = readMemory(ctx, jvm)
	}
	r.Outcome, r.Threads.Virtual = jvm.Report(), cmp.Or(virtual, r.Threads.Virtual)
	r.conceal()
	// These come after, since they copy steps and names to where conceal would not find them.
	r.Holders.Holders = shortenTop(r.Holders.Holders)
	group(&r.Threads)
	return r, err
}

func analyse(ctx context.Context, ix *heap.Index, jvm *attach.Session, r Report, progress heap.Progress) (_ Report, err error) {
	if r.Histogram, err = histogram(ctx, ix); err != nil {
		return r, err
	}
	if r.Waste, err = waste.Of(ctx, ix, mostGroups); err != nil {
		return r, err
	}
	// A 32-bit JVM has no other pointer mode.
	if ix.Format.AddressSize == 8 {
		if r.Estimate, err = estimate.Of(ctx, ix, jvm.Settings(), mostGroups); err != nil {
			return r, err
		}
	}
	r.Holders, err = holders.TreeOf(ctx, ix, holders.Query{Progress: progress}, holders.Limits{Depth: treeDepth + 1, Width: treeWidth})
	if err != nil {
		return r, err
	}
	closeBelow(r.Holders.Holders, treeDepth)
	r.Suspects, err = suspects.Of(ctx, ix, suspects.OptionsFor(jvm, progress))
	return r, err
}

// histogram has the classes by their names in Java source.
func histogram(ctx context.Context, ix *heap.Index) (census.Histogram, error) {
	h, err := census.In(ctx, ix).Histogram()
	for i, row := range h.Classes {
		h.Classes[i].Name = heap.SourceName(row.Name)
	}
	h.Sort()
	return h, err
}
