package hotspot

import (
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Usage is how full a space of memory is. Max is 0 where the space has no limit of its own.
type Usage struct {
	Name                 string
	Used, Committed, Max target.Size
}

// Usage adds up the code heaps. The JVM may keep running: blocks are found through the segment
// map, so one that changes meanwhile spoils no other.
func (c *CodeCache) Usage() (Usage, error) {
	const maxSegments = 1 << 26
	r := c.vm.Reader()
	length := bind[struct {
		Segments vmstructs.Field `vm:"HeapBlock::Header::_length" kind:"integer"`
	}](c.vm, r).Segments
	usage := Usage{Name: "code cache", Max: target.Size(c.vm.UintFlag("ReservedCodeCacheSize"))}
	for _, heap := range c.heaps {
		usage.Committed += heap.Size()
		segments := r.Bytes(heap.segmentMap, target.Size(r.Limit("code segments", int64(heap.Size()>>heap.segmentShift), maxSegments)))
		for i := 0; i < len(segments) && r.Err() == nil; i++ {
			if segments[i] != 0 {
				continue
			}
			block := heap.Start.Add(target.Size(i) << heap.segmentShift)
			n := max(1, min(r.Uint(block, length), uint64(len(segments)-i)))
			if r.Uint(block, c.e.BlockUsed) != 0 {
				usage.Used += target.Size(n) << heap.segmentShift
			}
			i += int(n) - 1
		}
	}
	return usage, r.Err()
}
