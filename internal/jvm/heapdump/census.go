package heapdump

import (
	"context"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Census counts all objects, garbage included. It reads the file again only to list some, or to measure stack chunks.
func (d *Dump) Census(ctx context.Context, options heap.CensusOptions) (heap.Census, error) {
	var census heap.Census
	listed := map[*class]bool{}
	mirror, chunk := d.boot[heap.MirrorClass], d.boot[heap.ChunkClass]
	for _, c := range d.all {
		if options.List != nil && (c.count != nil || c == mirror) && options.List(&c.Class) {
			listed[c] = true
		}
	}
	var lists [maxWorkers]heap.Extents
	var chunkBytes atomic.Uint64
	if len(listed) > 0 || chunk != nil && chunk.count != nil {
		err := inParallel(ctx, len(d.pieces), func(worker, i int) {
			var wanted recent[class]
			for _, r := range d.objectsIn(d.pieces[i].Span) {
				c := wanted.find(keyOf(r), func() *class {
					if c := d.byID[keyOf(r)]; c != nil && (listed[c] || c == chunk) {
						return c
					}
					return &unwanted
				})
				if c = fitting(c, r); c != nil && c == chunk {
					chunkBytes.Add(uint64(d.sizeOf(r, c)))
				}
				if c != nil && listed[c] {
					lists[worker].Add(heap.Extent{Address: r.ID, Size: d.sizeOf(r, c), Class: &c.Class}, options.ListLimit)
				}
			}
		})
		if err != nil {
			return census, err
		}
	}
	for _, c := range d.all {
		tally := d.tally(c)
		if c == chunk {
			tally.Bytes = target.Size(chunkBytes.Load())
		}
		for i := 0; c == mirror && i < len(d.byMirror); i++ {
			of := d.byMirror[i]
			if tally.Instances, tally.Bytes = tally.Instances+1, tally.Bytes+of.mirrorSize; listed[c] {
				lists[0].Add(heap.Extent{Address: of.mirror, Size: of.mirrorSize, Class: &c.Class}, options.ListLimit)
			}
		}
		if tally.Instances > 0 {
			census.Classes = append(census.Classes, tally)
		}
	}
	census.Listed = heap.Lowest(lists[:], options.ListLimit)
	return census, nil
}

// unwanted stands for any class whose objects a pass steps over.
var unwanted class

func (d *Dump) tally(c *class) heap.Tally {
	tally := heap.Tally{Class: &c.Class}
	if c.count == nil {
		return tally
	}
	if tally.Instances = c.count.objects; !c.IsArray() {
		tally.Bytes = target.Size(tally.Instances) * c.InstanceSize
		return tally
	}
	tally.Bytes = target.Size(c.count.periods) * target.Size(period) * c.sizing.PerUnit
	for length, arrays := range c.count.remainders {
		tally.Bytes += target.Size(arrays) * c.sizing.Size(uint32(length), d.JVM.Format.Alignment)
	}
	return tally
}
