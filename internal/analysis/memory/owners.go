package memory

import (
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// processOf tells where the pointers to malloc's chunks start. The residency may be nil.
func processOf(v *attach.View, m *regions.Map, residency *procfs.Residency) offheap.Process {
	libjvm, writable := v.VM.Tables.Library, m.Where(func(m target.Mapping) bool { return m.Writable })
	p := offheap.Process{Malloc: m.Malloc, Libraries: map[string][]target.Range{}}
	p.JVM, _ = target.Split(target.Merge(append(m.Of(regions.Metaspace, regions.Code, regions.CDS), libjvm.Data)), writable)
	for _, a := range m.Areas {
		if a.Kind == regions.Libraries && a.Name != libjvm.First.Path {
			p.Libraries[a.Name], _ = target.Split(a.Ranges, writable)
		}
	}
	if residency != nil {
		p.Resident = residency.In
	}
	return p
}

// findOwners gives none, and says so, where the heap cannot be analysed: the parts stand without them.
func findOwners(ctx context.Context, jvm *attach.Session, p offheap.Process) ([]offheap.Owner, error) {
	owners, err := attach.Analyse(ctx, jvm, attach.Want{Scope: heap.Live, Holders: true}, func(ix *heap.Index) ([]offheap.Owner, error) {
		g, err := ix.Holding(ctx, nil)
		if err != nil {
			return nil, err
		}
		return offheap.Divide(ctx, g, p)
	})
	if err != nil && ctx.Err() == nil {
		jvm.Incomplete("the owners of malloc are left out: " + err.Error())
		return []offheap.Owner{}, nil
	}
	return owners, err
}
