package report

import (
	"context"
	"errors"

	"github.com/jsa-tools/jsa/internal/analysis/memory"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// settle makes the one stop that of a snapshot, which the RSS needs. Where that cannot be had, the heap alone is copied later.
func settle(ctx context.Context, jvm *attach.Session) error {
	if jvm.Release() < 8 || jvm.Settings().Format.AddressSize < 8 {
		return nil
	}
	err := jvm.Settle(ctx, waste.MemoryPerByte, malloc.Steady)
	switch {
	case jvm.Report().Stops > 0:
		return err
	case errors.Is(err, capture.ErrNoRoom):
		jvm.Warn("the RSS is left out, since there is no room to copy more than the heap")
	case errors.Is(err, target.ErrTimeLimit) && ctx.Err() == nil:
		jvm.Warn("the RSS is left out, since the pause limit leaves no time to copy more than the heap")
	default:
		return err
	}
	return nil
}

// readMemory gives nil for a target that does not tell what was resident. The heap is still worth a page.
func readMemory(ctx context.Context, jvm *attach.Session) *memory.Judged {
	if jvm.Residency() == nil {
		return nil
	}
	j, err := memory.Examine(ctx, jvm)
	if err != nil {
		jvm.Warn("the RSS is left out: " + err.Error())
		return nil
	}
	return &j
}

func (r *Report) concealMemory() {
	if r.Memory == nil {
		return
	}
	for _, owner := range r.Memory.Owners {
		for i := range owner.Holders {
			r.concealName(&owner.Holders[i].Name)
		}
	}
	// The name of a data file may be that of a customer.
	r.Memory.Part(regions.MappedFiles).Details = nil
}
