package heapdump

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

// places finds the records of the objects at an address.
type places struct {
	// runs is in ascending order of granule.
	runs []run
	// large has the objects that reach past the granule after their own, in ascending order.
	large []largeObject
	// used is the granules that hold objects.
	used []target.Range
}

// run is records that follow each other in the file, and whose objects start in one granule. Most collectors
// write a dump in order of address, so a granule has one run. ZGC and Shenandoah may have one for each object.
type run struct {
	granule uint32
	length  uint32
	start   int
}

type largeObject struct {
	target.Range
	record int
}

const pageSize, granuleSize = 4096, 16 << 10

func (d *Dump) granuleOf(a target.Address) uint32 {
	return uint32(max(a, d.bounds.Start)/granuleSize - d.bounds.Start/granuleSize)
}

// Used lists the memory that holds objects, in ascending order.
func (d *Dump) Used(ctx context.Context) ([]target.Range, error) {
	p, err := d.places(ctx)
	if err != nil {
		return nil, err
	}
	// An object that is alone on its page takes some 200 times its record. Only stack chunks that lie about their size take more.
	const maxGrowth = 1 << 10
	if size := target.TotalSize(p.used); size > maxGrowth*target.Size(len(d.file.Data)) {
		return nil, target.Errorf(hprof.ErrUnreadable, "the heap dump is damaged: it says that its objects take %d MB", size>>20)
	}
	return p.used, nil
}

// pages is a set of ranges that grows by pages, mostly at its last end.
type pages struct {
	ranges []target.Range
	merged int
}

func (p *pages) add(start target.Address, size target.Size) {
	r := target.Range{Start: start &^ (pageSize - 1), End: target.Address(target.Size(start.Add(size)).AlignUp(pageSize))}
	if last := len(p.ranges) - 1; last >= 0 && p.ranges[last].Start <= r.Start && r.Start <= p.ranges[last].End {
		p.ranges[last].End = max(p.ranges[last].End, r.End)
	} else if p.ranges = append(p.ranges, r); len(p.ranges) > 2*p.merged+pageSize {
		p.ranges = target.Merge(p.ranges)
		p.merged = len(p.ranges)
	}
}

func (d *Dump) places(ctx context.Context) (_ *places, err error) {
	d.placesLock.Lock()
	defer d.placesLock.Unlock()
	if d.placed == nil {
		d.placed, err = d.placeObjects(ctx)
	}
	return d.placed, err
}

func (d *Dump) placeObjects(ctx context.Context) (*places, error) {
	parts := make([]struct {
		places
		pages
		// Two cores must not write to one cache line.
		_ cpu.CacheLinePad
	}, heap.Cores())
	err := heap.Each(ctx, len(d.pieces), func(core, i int) {
		part, p := &parts[core], &d.pieces[i]
		// open is the run that the next stretch may join. It ends where a later one begins.
		open := run{start: -1}
		closeRun := func(at int) {
			if open.start >= 0 {
				open.length = uint32(min(at-open.start, math.MaxUint32))
				part.runs = append(part.runs, open)
			}
		}
		for s, r := range d.stretchesIn(p) {
			var size target.Size
			if c := d.classOf(r); c != nil {
				size = d.sizeOf(r, c)
			} else if s.start == s.last {
				continue
			}
			if part.add(s.first, r.ID.Sub(s.first)+size); size > granuleSize {
				part.large = append(part.large, largeObject{target.Range{Start: r.ID, End: r.ID.Add(size)}, p.Start + int(s.last)})
			}
			if granule, at := d.granuleOf(r.ID), p.Start+int(s.start); open.start < 0 || granule != open.granule {
				closeRun(at)
				open = run{granule: granule, start: at}
			}
		}
		closeRun(p.End)
	})
	if err != nil {
		return nil, err
	}
	all, used := &places{}, pages{}
	for _, c := range d.byMirror {
		used.add(c.mirror, c.mirrorSize)
	}
	for i := range parts {
		all.runs, all.large = append(all.runs, parts[i].runs...), append(all.large, parts[i].large...)
		used.ranges, parts[i].runs = append(used.ranges, parts[i].ranges...), nil
	}
	// The order is total, so that overlapping objects of a damaged file come out the same in every run.
	slices.SortFunc(all.runs, func(a, b run) int { return cmp.Or(cmp.Compare(a.granule, b.granule), cmp.Compare(a.start, b.start)) })
	slices.SortFunc(all.large, func(a, b largeObject) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.record, b.record))
	})
	all.used = target.Merge(used.ranges)
	return all, nil
}

// objectsAround calls visit with each object, mirrors aside, that has bytes in a range.
func (d *Dump) objectsAround(within target.Range, visit func(*hprof.Record, *class, target.Size)) error {
	p, err := d.places(context.Background())
	if err != nil {
		return err
	}
	var last target.Range
	var r hprof.Record
	read := func(data []byte) {
		for len(data) > 0 {
			length := d.file.Next(data, &r)
			if data = data[length:]; length == 0 {
				return
			}
			if !r.IsObject() || r.ID >= within.End {
				continue
			}
			c := d.classOf(&r)
			if c == nil {
				continue
			}
			size := d.sizeOf(&r, c)
			if r.ID.Add(size) > within.Start {
				// A mirror can lie only where the objects of the file leave a gap.
				if r.ID != last.End && (last.Contains(r.ID) && r.ID != last.Start || d.mirrorAround(r.ID) != nil) {
					d.overlapping.Store(true)
				}
				visit(&r, c, size)
			}
			last = target.Range{Start: r.ID, End: r.ID.Add(size)}
		}
	}
	first := d.granuleOf(within.Start - min(within.Start, granuleSize))
	if i, _ := slices.BinarySearchFunc(p.large, first, func(o largeObject, granule uint32) int { return cmp.Compare(d.granuleOf(o.Start), granule) }); i > 0 {
		record := d.file.Data[p.large[i-1].record:]
		read(record[:d.file.Next(record, &r)])
	}
	i, _ := slices.BinarySearchFunc(p.runs, first, func(r run, granule uint32) int { return cmp.Compare(r.granule, granule) })
	for end := d.granuleOf(min(within.End-1, d.bounds.End)); i < len(p.runs) && p.runs[i].granule <= end; i++ {
		read(d.file.Data[p.runs[i].start:][:p.runs[i].length])
	}
	return nil
}

// Containing implements heap.Source.
func (d *Dump) Containing(a target.Address) (start target.Address, offset target.Size, err error) {
	if c := d.mirrorAround(a); c != nil {
		start = c.mirror
	} else if d.bounds.Contains(a) {
		err = d.objectsAround(target.Range{Start: a, End: a + 1}, func(r *hprof.Record, _ *class, _ target.Size) { start = r.ID })
	}
	if err == nil && start == 0 {
		err = target.Errorf(heap.ErrNoSuch, "%v is not an object: the heap dump has none there", a)
	}
	return start, a.Sub(start), err
}
