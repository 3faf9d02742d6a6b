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
	shares := make([]share, heap.Cores())
	if err := objects.EachPart(ctx, func(core int, part heap.Part) { shares[core].count(objects, part, populations) }); err != nil {
		return nil, err
	}
	for _, s := range shares {
		s.addTo(populations, objects, model)
	}
	return slices.DeleteFunc(populations, func(p *population) bool { return p == nil }), nil
}

// share is what one core has counted.
type share struct {
	// lengths is indexed by class number.
	lengths []*lengths
	stacks  map[chunkKind]int64
	mirrors []heap.Object
}

type chunkKind struct {
	class int
	words uint32
}

func (s *share) count(objects *heap.Index, part heap.Part, populations []*population) {
	if s.lengths == nil {
		s.lengths, s.stacks = make([]*lengths, len(populations)), map[chunkKind]int64{}
	}
	for n := range objects.Objects(part) {
		class := n.Class.Number()
		switch p := populations[class]; {
		case p == nil:
		case p.lengths != nil:
			if s.lengths[class] == nil {
				s.lengths[class] = new(lengths)
			}
			s.lengths[class].periods += int64(n.Length / period)
			s.lengths[class].remainders[n.Length%period]++
		case p.stacks != nil && int(p.stackWordsAt)+4 <= len(n.Bytes()):
			s.stacks[chunkKind{class, binary.LittleEndian.Uint32(n.Bytes()[p.stackWordsAt:])}]++
		case p.bare != nil:
			s.mirrors = append(s.mirrors, n)
		}
	}
}

func (s *share) addTo(populations []*population, objects *heap.Index, model *fieldmodel.Model) {
	for class, some := range s.lengths {
		if some == nil {
			continue
		}
		all := populations[class].lengths
		all.periods += some.periods
		for length, arrays := range some.remainders {
			all.remainders[length] += arrays
		}
	}
	for kind, chunks := range s.stacks {
		populations[kind.class].stacks[kind.words] += chunks
	}
	for _, n := range s.mirrors {
		// That of a primitive type has no class, and an archived one may stand for a class that is not loaded.
		if p, c := populations[n.Class.Number()], objects.ClassAt(n.Mirrors()); c != nil && model.Add(c) == nil {
			p.mirrored = append(p.mirrored, c)
		} else {
			p.bare[max(n.Size, p.Class.InstanceSize)-p.Class.InstanceSize]++
		}
	}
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
