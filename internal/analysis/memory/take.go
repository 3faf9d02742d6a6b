// Package memory explains a JVM's whole RSS.
package memory

import (
	"context"

	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
)

// Take stops a JVM once, as for a snapshot, and reads all from that moment.
func Take(ctx context.Context, jvm *attach.Session) (Result, error) {
	if err := jvm.Settle(ctx, 0, malloc.Steady); err != nil {
		return Result{}, err
	}
	var process offheap.Process
	result, err := attach.Hold(ctx, jvm, attach.Metadata, func(v *attach.View) (Result, error) {
		m, err := regions.Read(ctx, v.GC)
		if err != nil {
			return Result{}, err
		}
		process = processOf(v, m, jvm.Residency())
		return Measure(v, m, jvm.Residency()), nil
	})
	if err == nil {
		result.Owners, err = findOwners(ctx, jvm, process)
	}
	return result, err
}
