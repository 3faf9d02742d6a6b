package heapdump

import (
	"cmp"
	"math"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// Certainty says where the sizes of a dump's objects come from.
type Certainty string

// The ways.
const (
	// Inferred sizes are those that the distances between objects show.
	Inferred Certainty = "inferred"
	Stated   Certainty = "stated"
	// Guessed sizes are those of the release's default options, since too few objects are neighbours.
	Guessed Certainty = "guessed"
)

// candidate is a format that the JVM may have had, and how the distances between objects bear it out.
type candidate struct {
	jvm     fieldmodel.JVM
	layouts *fieldmodel.Layouts
	// hits counts the classes, and lengths of arrays, whose size is the least distance to the next object. overlaps counts those whose size is more.
	hits, overlaps int
}

// maxSpan is the largest heap that HotSpot has, and maxAddress lies above every process.
const (
	maxSpan    = 16 << 40
	maxAddress = 1 << 56
)

var errNoAddresses = target.Errorf(hprof.ErrUnreadable, "the ids in this heap dump are not the addresses of a HotSpot JVM's objects: it is damaged, or another program wrote it")

func (d *Dump) inferLayout(stated *fieldmodel.Options) error {
	slices.SortFunc(d.byMirror, func(a, b *class) int { return cmp.Compare(a.mirror, b.mirror) })
	for _, c := range d.byMirror {
		d.cover(target.Range{Start: c.mirror, End: max(c.mirror, c.mirror+1)})
		d.addresses |= c.mirror
	}
	alignment := min(target.Size(d.addresses&-d.addresses), fieldmodel.MaxAlignment)
	if alignment < 8 || d.bounds.Start < target.Address(fieldmodel.MaxAlignment) || d.bounds.End > maxAddress || d.bounds.Size() > maxSpan {
		return errNoAddresses
	}
	release := d.release()
	classes, _ := d.Classes()
	var candidates []candidate
	for _, jvm := range fieldmodel.Possible(release, alignment) {
		if d.couldBe(jvm.Format) {
			candidates = append(candidates, d.weigh(jvm, classes))
		}
	}
	if len(candidates) == 0 {
		return errNoAddresses
	}
	best, err := d.choose(candidates, stated)
	if err != nil {
		return err
	}
	d.JVM = best.jvm
	return d.layOut(best.layouts)
}

// couldBe reports whether references of a format can reach all objects.
func (d *Dump) couldBe(f heap.Format) bool {
	if f.AddressSize == 4 {
		return d.bounds.End <= math.MaxUint32
	}
	return d.file.IDSize == 8 && (!f.Oops.Enabled || d.bounds.Size()+f.Alignment < f.Alignment<<32)
}

func (d *Dump) weigh(jvm fieldmodel.JVM, classes []*heap.Class) candidate {
	w := candidate{jvm: jvm}
	// Updates and vendors differ in what they inject. Where that would overlap the next object, this JVM had less.
	lean := map[*heap.Class]bool{}
	compare := func(c *class, size, gap target.Size) {
		if size == gap {
			w.hits++
		} else if size > gap {
			w.overlaps++
			for above := &c.Class; above != nil && !lean[above]; above = above.Super {
				lean[above] = true
			}
		}
	}
	mirror := d.boot[heap.MirrorClass]
	for range 2 {
		w.layouts, w.hits, w.overlaps = fieldmodel.Predict(jvm, classes, lean), 0, 0
		for _, c := range d.all {
			for length := 0; c.count != nil && length < len(c.count.gaps); length++ {
				if gap := c.count.gaps[length]; gap != noGap {
					compare(c, w.layouts.SizeOf(&c.Class, length), target.Size(gap))
				}
			}
		}
		for i := 1; jvm.Release >= sinceStaticsInMirrors && i < len(d.byMirror); i++ {
			compare(mirror, w.layouts.MirrorSize(&d.byMirror[i-1].Class, &mirror.Class), d.byMirror[i].mirror.Sub(d.byMirror[i-1].mirror))
		}
		if w.overlaps == 0 {
			break
		}
	}
	return w
}

// choose takes the candidates with the default first.
func (d *Dump) choose(candidates []candidate, stated *fieldmodel.Options) (candidate, error) {
	// One overlap outweighs some hits, since a size that is too small can still be hit by chance.
	const overlapCost, enoughHits = 4, 10
	score := func(c candidate) int { return c.hits - overlapCost*c.overlaps }
	best := slices.MaxFunc(candidates, func(a, b candidate) int { return cmp.Compare(score(a), score(b)) })
	switch d.Sizing = Inferred; {
	case stated != nil:
		choice, _ := stated.On(candidates[0].jvm)
		i := slices.IndexFunc(candidates, func(c candidate) bool { return fieldmodel.Current(c.jvm) == choice.Mode })
		if i < 0 || candidates[i].overlaps > best.overlaps {
			return best, target.Errorf(hprof.ErrUnreadable, "the JVM cannot have run with %s: its objects would not fit their addresses", choice.Flags)
		}
		best, d.Sizing = candidates[i], Stated
	case score(best) < 0:
		return best, errNoAddresses
	case best.hits < enoughHits:
		best = slices.MinFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.overlaps, b.overlaps) })
		d.Sizing = Guessed
	}
	d.overlapping.Store(best.overlaps > 0)
	return best, nil
}
