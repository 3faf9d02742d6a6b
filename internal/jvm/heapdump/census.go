package heapdump

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Census counts all objects, garbage included. It reads the file again only to list some, or to measure stack chunks.
func (d *Dump) Census(ctx context.Context, options heap.CensusOptions) (heap.Census, error) {
	var census heap.Census
	// listed is indexed by the address that a class is given.
	listed := make([]bool, len(d.all)+1)
	mirror, chunk := d.boot[heap.MirrorClass], d.boot[heap.ChunkClass]
	for _, c := range d.all {
		if options.List != nil && (c.count != nil || c == mirror) && options.List(&c.Class) {
			listed[c.Address] = true
		}
	}
	lists := make([]heap.Extents, heap.Cores())
	var chunkBytes atomic.Uint64
	if slices.Contains(listed, true) || chunk != nil && chunk.count != nil {
		err := heap.Each(ctx, len(d.pieces), func(worker, i int) {
			for _, r := range d.objectsIn(d.pieces[i].Span) {
				c := d.classOf(r)
				if c != nil && c == chunk {
					chunkBytes.Add(uint64(d.sizeOf(r, c)))
				}
				if c != nil && listed[c.Address] {
					lists[worker].Add(heap.Extent{Address: r.ID, Size: d.sizeOf(r, c), Class: &c.Class}, &options)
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
			if tally.Instances, tally.Bytes = tally.Instances+1, tally.Bytes+of.mirrorSize; listed[c.Address] {
				lists[0].Add(heap.Extent{Address: of.mirror, Size: of.mirrorSize, Class: &c.Class}, &options)
			}
		}
		if tally.Instances > 0 {
			census.Classes = append(census.Classes, tally)
		}
	}
	census.Listed = options.First(lists...)
	return census, nil
}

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
