package offheap

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/malloc"
	"github.com/jsa-tools/jsa/target"
)

// handlesIn finds the long fields that name a used chunk. A plain number hardly ever does.
func (d *division) handlesIn(c *heap.Class) finder {
	// These have HotSpot's own pointers, such as a Thread's, and the addresses of buffers.
	if c.IsArray() || strings.HasPrefix(c.Name, "java.") || strings.HasPrefix(c.Name, "jdk.internal.") {
		return nil
	}
	var offsets []target.Size
	fields, _ := c.InstanceFields()
	for _, f := range fields {
		if f.Type.Basic() == heap.Long && f.Offset+8 <= c.InstanceSize && !strings.HasPrefix(f.DeclaredIn.Name, "java.") {
			offsets = append(offsets, f.Offset)
		}
	}
	if offsets == nil {
		return nil
	}
	return func(found []block, _ *heap.Holding, v heap.Vertex, o heap.Object) []block {
		for _, offset := range offsets {
			address := target.Address(binary.LittleEndian.Uint64(o.Bytes()[offset:]))
			if _, used := d.Malloc.At(address); used {
				found = append(found, block{kind: JNI, class: c.Name, address: address, object: v})
			}
		}
		return found
	}
}

// claimHandles returns one handle for each chunk that it has claimed.
func (d *division) claimHandles(ctx context.Context, g *heap.Holding) ([]block, error) {
	handles, err := gather(ctx, g, d.handlesIn)
	d.claimAs(JNI)
	return slices.DeleteFunc(handles, func(b block) bool {
		chunk, _ := d.Malloc.At(b.address)
		return !d.claims.Claim(chunk)
	}), err
}

// followHandles gives each what it leads to. What several share goes to the first, so only a package's sum is sure.
func (d *division) followHandles(ctx context.Context, handles []block) error {
	d.claimAs(JNI)
	packages := map[string]Share{}
	for _, b := range handles {
		chunk, _ := d.Malloc.At(b.address)
		reached, err := d.claims.Follow(ctx, []malloc.Chunk{chunk})
		if err != nil {
			return err
		}
		b.size = d.Malloc.Size(chunk) + reached.Bytes
		d.add(b)
		name := b.class[:max(strings.LastIndexByte(b.class, '.'), 0)]
		packages[name] = Share{name, packages[name].Bytes + b.size, packages[name].Count + 1}
	}
	if len(handles) > 0 {
		d.owner(JNI).Packages = biggestOf(packages)
	}
	return nil
}
