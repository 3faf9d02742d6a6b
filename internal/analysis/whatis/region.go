package whatis

import (
	"context"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
)

// inRegion asks the map of regions about an address of which only the mapping is known.
func (p Place) inRegion(ctx context.Context, jvm *attach.Session, v *attach.View) (Place, error) {
	paged, done := jvm.WithPager(v.VM.Target)
	defer done()
	m, err := regions.ReadUntil(ctx, v.VM.On(paged), p.Address)
	if err != nil {
		return p, err
	}
	area, within := m.At(p.Address)
	p.Part = area.Kind
	switch area.Kind {
	case regions.MallocUsed:
		if chunk, found := m.Malloc.Around(p.Address); found {
			p.Start, p.Size = m.Malloc.Data(chunk).Start, m.Malloc.Data(chunk).Size()
		}
	case regions.Stacks:
		p.Name = area.Name
	case regions.MallocFree, regions.Metaspace, regions.GC, regions.CDS:
		p.Start = within.Start
	case regions.Other:
		for _, gap := range m.Gaps {
			v.Warn(gap)
		}
	}
	return p, nil
}
