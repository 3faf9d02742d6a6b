package whatis

import (
	"context"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/target"
)

// mostReads keeps the stop of a running JVM within some tens of milliseconds. Each is a system call, of about a page.
const mostReads = 1 << 14

var errSpent = target.Errorf(target.ErrUnreadable, "too many reads for one stop")

// rationed refuses the reads beyond mostReads.
type rationed struct {
	target.Target
	reads int
}

func (r *rationed) Read(p []byte, a target.Address) error {
	if r.reads++; r.reads > mostReads {
		return errSpent
	}
	return r.Target.Read(p, a)
}

// inRegion asks the map of regions about an address of which only the mapping is known.
func (p Place) inRegion(ctx context.Context, jvm *attach.Session, v *attach.View) (Place, error) {
	source, ration := v.VM.Target, &rationed{Target: v.VM.Target}
	if jvm.IsLive() {
		source = ration
	}
	paged, done := jvm.WithPager(source)
	defer done()
	m, err := regions.ReadUntil(ctx, v.VM.On(paged), p.Address)
	if err != nil {
		return p, err
	}
	if ration.reads > mostReads {
		v.Note("to tell what this memory is for would take a long pause, so only its mapping is given: a snapshot or jsa shell tells more")
		return p, nil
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
