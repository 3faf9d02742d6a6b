package trace

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// shape is a class and a rough size. Sizes within a factor of 8 can share one.
type shape struct {
	class     string
	magnitude int
}

const magnitudes = 64/3 + 1

func magnitude(size target.Size) int { return bits.Len64(uint64(size)) / 3 }

func shapeOf(class string, size target.Size) shape { return shape{class, magnitude(size)} }

func (s shape) compare(t shape) int {
	return cmp.Or(cmp.Compare(s.class, t.class), cmp.Compare(s.magnitude, t.magnitude))
}

// amount is an estimate of allocated.
type amount struct{ count, bytes float64 }

func (a amount) plus(b amount) amount        { return amount{a.count + b.count, a.bytes + b.bytes} }
func (a amount) times(factor float64) amount { return amount{a.count * factor, a.bytes * factor} }

func (a amount) rounded() allocated {
	return allocated{uint64(math.Round(a.count)), target.Size(math.Round(a.bytes))}
}

// mix is the objects of some stretches.
type mix map[shape]amount

func (m mix) bytes() (sum float64) {
	for _, a := range m {
		sum += a.bytes
	}
	return sum
}

// overlap returns the share of the bytes on which two mixes agree.
func (m mix) overlap(other mix) (share float64) {
	mine, theirs := m.bytes(), max(other.bytes(), 1)
	for of, a := range m {
		share += min(a.bytes/mine, other[of].bytes/theirs)
	}
	return share
}

func (m mix) add(more mix, factor float64) {
	for of, a := range more {
		if _, known := m[of]; !known && len(m) >= maxClasses {
			of = shape{class: otherNames}
		}
		m[of] = m[of].plus(a.times(factor))
	}
}

// estimate works out the objects of all stretches from those that are read. It groups the stretches by their size
// and by the class of the object that ended them, so a thread or a phase that allocates other things is read for itself.
type estimate struct {
	// total is the bytes of all stretches, and read of those that were read.
	total, read target.Size

	objects mix
	groups  map[shape]*stretchGroup
	// waiting holds the groups that have stretches to read.
	waiting map[*stretchGroup]bool
}

type stretchGroup struct {
	waiting []stretch
	// unread is the bytes that are not among the estimate's objects yet.
	unread target.Size
	// rest is how many of those may come before the next read.
	rest target.Size
	// sample is what the last reads have found, and earlier the sample before it.
	sample, earlier mix
	reads           int
}

const (
	// readsInSample is how many reads stand for the unread stretches of their time.
	readsInSample = 8
	// maxWaiting is how many stretches a group keeps for reading.
	maxWaiting = 32
	// After two samples with an overlap of steady, the bytes of restFactor samples go unread.
	steady, restFactor = 0.98, 32
	// readBeforeRest is so little that nothing is gained by leaving any of it out.
	readBeforeRest = 64 << 20
)

func newEstimate() estimate {
	return estimate{objects: mix{}, groups: map[shape]*stretchGroup{}, waiting: map[*stretchGroup]bool{}}
}

// expect takes in a stretch, and the class of the object after it, if any.
func (e *estimate) expect(s stretch, next string) {
	if s.size == 0 {
		return
	}
	key := shapeOf(next, s.size)
	if e.groups[key] == nil && len(e.groups) >= maxNames {
		key.class = otherNames
	}
	g := e.groups[key]
	if g == nil {
		g = &stretchGroup{sample: mix{}}
		e.groups[key] = g
	}
	e.total, g.unread = e.total+s.size, g.unread+s.size
	if s.start != 0 && g.unread > g.rest {
		// Those from before a collection are gone. Of the others, any makes room.
		g.waiting = slices.DeleteFunc(g.waiting, func(old stretch) bool { return old.collections < s.collections })
		if len(g.waiting) == maxWaiting {
			i := rand.IntN(maxWaiting)
			g.waiting = slices.Delete(g.waiting, i, i+1)
		}
		g.waiting, e.waiting[g] = append(g.waiting, s), true
	}
}

// source is where stretches are read.
type source interface {
	// spent reports whether no more can be read for now.
	spent() bool
	read(stretch) (mix, error)
}

// offer has some of the waiting stretches read. Groups with many bytes for each read come first.
// Within a group the order is random, so that no rhythm can show.
func (e *estimate) offer(from source) {
	type candidate struct {
		stretch
		group *stretchGroup
		need  target.Size
	}
	if from.spent() {
		return
	}
	var candidates []candidate
	for g := range e.waiting {
		for place, i := range rand.Perm(len(g.waiting)) {
			candidates = append(candidates, candidate{g.waiting[i], g, g.unread / target.Size(g.reads+place+1)})
		}
		g.waiting = g.waiting[:0]
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.need, a.need) })
	for _, c := range candidates {
		g := c.group
		if from.spent() {
			g.waiting = append(g.waiting, c.stretch)
		} else if found, err := from.read(c.stretch); err == nil {
			e.objects.add(found, 1)
			g.sample.add(found, 1)
			g.unread, g.reads = g.unread-c.size, g.reads+1
			e.read += c.size
		}
	}
	for g := range e.waiting {
		if g.reads >= readsInSample {
			e.objects.add(g.sample, float64(g.unread)/g.sample.bytes())
			next := stretchGroup{sample: mix{}, earlier: g.sample}
			if e.read > readBeforeRest && g.sample.overlap(g.earlier) >= steady {
				next.rest = target.Size(g.sample.bytes()/float64(g.reads)) * readsInSample * restFactor
			}
			*g = next
		}
		if len(g.waiting) == 0 {
			delete(e.waiting, g)
		}
	}
}

// addApart takes in bytes that lie in no stretch, and a sample of them that may be empty.
func (e *estimate) addApart(bytes target.Size, sample mix) {
	e.total += bytes
	e.groups[shape{magnitude: -1}] = &stretchGroup{unread: bytes, sample: sample}
}

// finish returns all objects. Groups of which nothing was read get the mix of the others, and guessed is their bytes.
func (e *estimate) finish() (objects mix, guessed target.Size) {
	for _, g := range e.groups {
		g.sample.add(g.earlier, 1)
		if g.sample.bytes() == 0 {
			guessed += g.unread
			continue
		}
		e.objects.add(g.sample, float64(g.unread)/g.sample.bytes())
	}
	objects = mix{}
	if known := e.objects.bytes(); known > 0 {
		objects.add(e.objects, 1+float64(guessed)/known)
	} else if guessed > 0 {
		objects[shape{class: otherNames}] = amount{bytes: float64(guessed)}
	}
	return objects, guessed
}
