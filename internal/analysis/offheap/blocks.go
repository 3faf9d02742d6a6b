package offheap

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/wellknown"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// A block is native memory that a Java object names.
type block struct {
	kind Kind
	// class is what a developer would know it as.
	class   string
	address target.Address
	// size is what Java says or implies.
	size   target.Size
	object heap.Vertex
	// doubtful is set where the object does not say that the memory is its own, so that only the allocator can tell.
	doubtful bool
}

const (
	bufferClass   = "java.nio.DirectByteBuffer"
	deflaterClass = "java.util.zip.Deflater"
	inflaterClass = "java.util.zip.Inflater"
	segmentClass  = "java.lang.foreign.MemorySegment"

	// What zlib allocates with the JDK's settings. An Inflater gets its window with its first output.
	deflaterSize, inflaterSize, windowSize = 268_300, 7_296, 32_784
)

// A finder appends the blocks that an object names.
type finder func(found []block, g *heap.Holding, v heap.Vertex, o heap.Object) []block

// resourceList matches what an arena keeps its allocations in, from JDK 17's incubator on.
var resourceList = regexp.MustCompile(`^jdk\.internal\.foreign\.\w+\$\w+ResourceList$`)

func finderFor(c *heap.Class) finder {
	switch c.Name {
	case bufferClass + "$Deallocator":
		return allocatedBuffer
	case bufferClass:
		return wrappingBuffer
	case deflaterClass + "$DeflaterZStreamRef", inflaterClass + "$InflaterZStreamRef":
		return cleanedStream
	case "jdk.internal.foreign.NativeMemorySegmentImpl":
		return globalSegment
	}
	switch {
	case c.Extends(deflaterClass), c.Extends(inflaterClass):
		return heldStream
	case resourceList.MatchString(c.Name):
		return arenaSegments
	}
	return nil
}

// findBlocks has one block for each address, and the doubtful ones last. It fails with capture.ErrNoRoom if they are too many.
func findBlocks(ctx context.Context, g *heap.Holding) ([]block, error) {
	// This covers an object's block, and its place in the ledger.
	const perObject = 128
	var memory target.Size
	for _, tally := range g.Tallies() {
		if tally.Instances > 0 && finderFor(tally.Class) != nil {
			memory += target.Size(tally.Instances) * perObject
		}
	}
	if err := capture.Afford(memory); err != nil {
		return nil, err
	}
	blocks, err := gather(ctx, g, finderFor)
	rank := func(b block) int {
		if b.doubtful {
			return 2
		} else if b.kind == DirectBuffers || g.ObjectOf(b.object).Has("zsRef") {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(rank(a), rank(b)) })
	seen := map[target.Address]bool{0: true}
	return slices.DeleteFunc(blocks, func(b block) bool {
		again := seen[b.address]
		seen[b.address] = true
		return again
	}), err
}

// gather passes over all objects, and returns the blocks in the order of those.
func gather(ctx context.Context, g *heap.Holding, pick func(*heap.Class) finder) ([]block, error) {
	finders, cores := make([]finder, len(g.Tallies())), make([][]block, heap.Cores())
	for i, tally := range g.Tallies() {
		if tally.Instances > 0 {
			finders[i] = pick(tally.Class)
		}
	}
	err := g.EachPart(ctx, func(core int, p heap.Part) {
		v, _ := g.VerticesOf(p)
		for o := range g.Objects(p) {
			if find := finders[o.Class.Number()]; find != nil {
				cores[core] = find(cores[core], g, v, o)
			}
			v++
		}
	})
	blocks := slices.Concat(cores...)
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(a.object, b.object) })
	return blocks, err
}

// number returns the first of some fields that an object has, or 0.
func number(o heap.Object, names ...string) uint64 {
	for _, name := range names {
		if o.Has(name) {
			n, _ := o.Int(name)
			return uint64(max(n, 0))
		}
	}
	return 0
}

// allocatedBuffer goes by the Deallocator, which outlives its buffer, and which no duplicate, slice or mapped buffer has.
func allocatedBuffer(found []block, g *heap.Holding, v heap.Vertex, o heap.Object) []block {
	if cleaner := g.Parent(v); g.IsObject(cleaner) && wellknown.HasCleaned(g.ObjectOf(cleaner)) {
		return found
	}
	return append(found, block{
		kind: DirectBuffers, class: bufferClass, object: v, address: target.Address(number(o, "address")), size: target.Size(number(o, "size")),
	})
}

// nettyBuffers matches the package in Netty and in its shaded copies, such as io.grpc.netty.shaded.io.netty and org.apache.flink.shaded.netty4.io.netty.
var nettyBuffers = regexp.MustCompile(`netty\w*\.(buffer|util\.internal)\.`)

// wrappingBuffer is for a buffer that was made for an address, as JNI code and Netty do. Netty's own it.
func wrappingBuffer(found []block, g *heap.Holding, v heap.Vertex, o heap.Object) []block {
	if o.Ref("cleaner").Address|o.Ref("att").Address|o.Ref("fd").Address != 0 {
		return found
	}
	parent := g.Parent(v)
	return append(found, block{
		kind: DirectBuffers, class: bufferClass, object: v, address: target.Address(number(o, "address")), size: target.Size(number(o, "capacity")),
		doubtful: !g.IsObject(parent) || !nettyBuffers.MatchString(g.ObjectOf(parent).Class.Name),
	})
}

func heldStream(found []block, _ *heap.Holding, v heap.Vertex, o heap.Object) []block {
	b := block{kind: Zlib, class: deflaterClass, size: deflaterSize, object: v}
	if o.Class.Extends(inflaterClass) {
		if b.class, b.size = inflaterClass, inflaterSize; number(o.As(inflaterClass), "bytesWritten") > 0 {
			b.size += windowSize
		}
	}
	b.address = target.Address(number(o.As(b.class).Ref("zsRef"), "address"))
	return append(found, b)
}

// cleanedStream is for what a cleaner keeps of a stream, from JDK 10 on. It counts only once the stream itself is gone.
func cleanedStream(found []block, _ *heap.Holding, v heap.Vertex, o heap.Object) []block {
	b := block{kind: Zlib, class: deflaterClass, size: deflaterSize, object: v}
	if o.Class.Name == inflaterClass+"$InflaterZStreamRef" {
		b.class, b.size = inflaterClass, inflaterSize+windowSize
	}
	b.address = target.Address(number(o, "address"))
	return append(found, b)
}

// arenaSegments follows the actions that will free an arena's memory. The names of their fields are those of local variables in the JDK.
func arenaSegments(found []block, _ *heap.Holding, v heap.Vertex, list heap.Object) []block {
	first := list.Ref("fst")
	if first.Address != 0 && closedList.MatchString(first.Class.Name) {
		return found
	}
	seen := map[target.Address]bool{0: true}
	for _, action := range []heap.Object{first, list.Ref("cache")} {
		for ; !seen[action.Address]; action = action.Ref("next") {
			seen[action.Address] = true
			found = append(found, block{
				kind: FFM, class: segmentClass, object: v,
				address: target.Address(number(action, "val$allocationBase", "val$buf")), size: target.Size(number(action, "val$allocationSize", "val$alignedSize")),
			})
		}
	}
	return found
}

var closedList = regexp.MustCompile(`\$ResourceCleanup\$(1|ClosedList\w*)$`)

// globalSegment is for the global arena, which keeps no list. Its segments may lie anywhere.
func globalSegment(found []block, _ *heap.Holding, v heap.Vertex, o heap.Object) []block {
	if scope := o.Ref("scope"); scope.Address == 0 || scope.Ref("resourceList").Address != 0 || number(o, "length") == 0 {
		return found
	}
	return append(found, block{kind: FFM, class: segmentClass, object: v, address: target.Address(number(o, "min")), size: target.Size(number(o, "length")), doubtful: true})
}
