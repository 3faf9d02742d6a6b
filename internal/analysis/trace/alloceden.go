package trace

import (
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// refillFlag, which JDK 8 has on, lets C1's stubs take buffers and large objects from eden. They fire no probe for that.
const refillFlag = "FastTLABRefill"

func refillsUnseen(vm *hotspot.VM) bool { return vm.BoolFlag(refillFlag) && vm.Collector != hotspot.G1 }

// edenGaps estimates what C1's stubs have allocated. The threads' counters say how much
// that is, and it lies in the parts of eden for which no probe has fired.
type edenGaps struct {
	reader *stretchReader
	// reserve is the room past the end of each buffer.
	reserve target.Size

	// objects is the estimate for settled bytes. sample is to stand for those that are pending, and earlier did so before.
	objects, sample, earlier mix
	settled, pending, read   target.Size
	// surveys counts those in sample, and samples those that have been used.
	surveys, samples int

	// known is the parts of eden that are accounted for, since this many collections began.
	known       []target.Range
	collections uint64
	surveyed    time.Duration
}

func newEdenGaps(reader *stretchReader, reserve target.Size) *edenGaps {
	g := &edenGaps{reader: reader, reserve: reserve, objects: mix{}, sample: mix{}}
	if used, collections, ok := g.survey(); ok {
		g.exclude(collections, used...)
	}
	return g
}

// exclude takes in memory that is no gap, unless a later collection is known.
func (g *edenGaps) exclude(collections uint64, parts ...target.Range) {
	if collections > g.collections {
		g.known, g.collections = nil, collections
	}
	if collections == g.collections {
		g.known = append(g.known, parts...)
	}
}

// survey returns eden's objects, and how many collections came before them. It fails during one.
func (g *edenGaps) survey() (used []target.Range, collections uint64, ok bool) {
	vm, err := g.reader.session.VM()
	if err != nil {
		return nil, 0, false
	}
	collections = g.reader.threads.collections(vm.Reader())
	used, err = gc.New(vm).Eden()
	return used, collections, err == nil
}

// tick reads new gaps, given the bytes in the buffers that probes saw. It passes on the threads that have made some.
func (g *edenGaps) tick(inBuffers target.Size, advance func(position)) error {
	// Once C2 has compiled what allocates, the gaps matter little.
	const rarely, minorShare = 100 * time.Millisecond, 50
	now := g.reader.session.Elapsed()
	due := g.settled+g.pending > inBuffers/minorShare || now < time.Second || now-g.surveyed > rarely
	if g.reader.nextBatch(); !due || g.reader.spent() {
		return nil
	}
	g.surveyed = now
	gaps, err := g.find(advance)
	// To pick among gaps would favour some objects, so once credit runs low all those of a shorter time are read.
	if err == nil && g.reader.credit < maxCredit*3/4 {
		time.Sleep(time.Millisecond)
		gaps, err = g.find(advance)
	}
	if len(gaps) > 0 {
		g.readAll(gaps)
	}
	return err
}

// find returns the gaps that have come since its last call.
func (g *edenGaps) find(advance func(position)) (gaps []target.Range, err error) {
	const costOfThread = 8 << 10
	s, threads := g.reader.session, g.reader.threads
	g.reader.credit -= float64(len(threads.latest) * costOfThread)
	used, collections, ok := g.survey()
	positions, _ := threads.positions(s) // the next survey makes up for it
	// The events up to that survey tell what is no gap.
	if _, err := s.drain(); err != nil || !ok {
		return nil, err
	}
	for _, now := range positions {
		if _, _, inGaps := threads.step(now, 0); inGaps > 0 {
			advance(now)
		}
	}
	if g.exclude(collections); collections != g.collections {
		return nil, nil
	}
	g.known = target.Merge(g.known)
	for _, part := range used {
		gaps = append(gaps, part.Without(g.known)...)
	}
	g.exclude(collections, used...)
	return gaps, nil
}

func (g *edenGaps) readAll(gaps []target.Range) {
	for _, gap := range gaps {
		// The start of a gap counts even if its last object has no header yet.
		objects, _ := g.reader.read(stretch{gap.Start, gap.Size(), g.collections})
		g.sample.add(objects, 1)
		g.read += target.Size(objects.bytes())
	}
	// What was not read is thought to be like what came about the same time.
	g.surveys++
	if bytes := g.sample.bytes(); bytes > 0 && (g.surveys >= readsInSample || bytes >= float64(g.pending)/2) {
		g.objects.add(g.sample, float64(g.pending)/bytes)
		g.settled, g.pending, g.surveys, g.samples = g.settled+g.pending, 0, 0, g.samples+1
		g.sample, g.earlier = mix{}, g.sample
	}
}

// see takes in a hit. The filler that takes the rest of an ending thread's buffer is no allocation.
func (g *edenGaps) see(h Hit, now position) {
	start, _ := h.Number("object")
	size, _ := h.Number("size")
	buffer, _ := h.Number("buffer")
	taken := target.Range{Start: target.Address(start), End: target.Address(start + max(size, buffer))}
	if now.ending && now.free.Start != 0 {
		taken = target.Range{Start: now.free.Start, End: now.free.End.Add(g.reserve)}
	}
	g.exclude(now.collections, taken)
}

// finish returns all the bytes in gaps, and a sample of them that may be empty.
func (g *edenGaps) finish() (target.Size, mix) {
	if g.sample.add(g.earlier, 1); len(g.sample) > 0 {
		g.objects.add(g.sample, float64(g.pending)/g.sample.bytes())
	}
	return g.settled + g.pending, g.objects
}
