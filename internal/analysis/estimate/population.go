package estimate

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// population is the objects of one class, in as much detail as their sizes depend on.
type population struct {
	heap.Tally
	// modelled is what the model says that they take now.
	modelled target.Size

	// lengths is set for an array class.
	lengths *lengths
	// stacks counts stack chunks by their words of stack, which a chunk holds at stackWordsAt.
	stacks       map[uint32]int64
	stackWordsAt target.Size
	// mirrored is the classes that mirrors stand for. Other mirrors are counted in bare, by their bytes of static fields.
	mirrored []*heap.Class
	bare     map[target.Size]int64
}

// lengths sums up the lengths of arrays. A whole period of elements never changes an array's padding,
// so only the remainders need be told apart.
type lengths struct {
	periods    int64
	remainders [period]int64
}

const period = int(fieldmodel.MaxAlignment)

// count returns a population for each class that has objects, and adds what they need to the model.
func count(ctx context.Context, model *fieldmodel.Model, objects *heap.Index) ([]*population, error) {
	tallies := objects.Tallies()
	populations := make([]*population, len(tallies))
	for i, tally := range tallies {
		if tally.Instances == 0 {
			continue
		}
		if err := model.Add(tally.Class); err != nil {
			return nil, err
		}
		p := &population{Tally: tally}
		switch populations[i] = p; {
		case p.Class.IsArray():
			p.lengths = new(lengths)
		case p.Class.Name == heap.MirrorClass:
			p.bare = map[target.Size]int64{}
		case p.Class.Name == heap.ChunkClass:
			// The graph has this rule already, so it cannot fail.
			rule, _ := objects.SizingOf(p.Class)
			p.stacks, p.stackWordsAt = map[uint32]int64{}, rule.CountAt
		}
	}
	stage := heap.Watch(ctx)
	for n := range objects.Objects(objects.Whole()) {
		if !stage.Step() {
			return nil, stage.Err()
		}
		switch p := populations[n.Class.Number()]; {
		case p == nil:
		case p.lengths != nil:
			p.lengths.periods += int64(n.Length / period)
			p.lengths.remainders[n.Length%period]++
		case p.stacks != nil && int(p.stackWordsAt)+4 <= len(n.Bytes()):
			p.stacks[binary.LittleEndian.Uint32(n.Bytes()[p.stackWordsAt:])]++
		case p.bare != nil:
			// That of a primitive type has no class, and an archived one may stand for a class that is not loaded.
			if c := objects.ClassAt(n.Mirrors()); c != nil && model.Add(c) == nil {
				p.mirrored = append(p.mirrored, c)
			} else {
				p.bare[max(n.Size, p.Class.InstanceSize)-p.Class.InstanceSize]++
			}
		}
	}
	return slices.DeleteFunc(populations, func(p *population) bool { return p == nil }), nil
}

func (p *population) bytesIn(l *fieldmodel.Layouts) (total target.Size) {
	f := l.Format
	add := func(objects int64, size target.Size) { total += target.Size(objects) * size.AlignUp(f.Alignment) }
	switch {
	case p.lengths != nil:
		base, element := l.ArrayBase(p.Class.Element), f.SizeOf(p.Class.Element)
		add(p.lengths.periods, target.Size(period)*element)
		for length, arrays := range p.lengths.remainders {
			add(arrays, base+target.Size(length)*element)
		}
	case p.stacks != nil:
		for words, chunks := range p.stacks {
			// A bitmap of whole words follows the stack, with a bit for each place where a reference could lie.
			const bitsPerByte = 8
			stack := target.Size(words) * f.AddressSize
			bitmap := (stack / f.Oops.Size).AlignUp(bitsPerByte*f.AddressSize) / bitsPerByte
			add(chunks, l.InstanceSize(p.Class)+stack+bitmap)
		}
	case p.bare != nil:
		for _, c := range p.mirrored {
			add(1, l.MirrorSize(c, p.Class))
		}
		for statics, mirrors := range p.bare {
			add(mirrors, l.InstanceSize(p.Class)+statics)
		}
	default:
		add(p.Instances, l.InstanceSize(p.Class))
	}
	return total
}
