package trace

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// SampledAlloc estimates allocations with no flag. A probe sees each object that does not fit into its thread's
// buffer. The thread's counter says how many bytes came between two of those, and some of these stretches are read.
type SampledAlloc struct {
	Allocations
	Stacks bool

	samples  int
	threads  *allocators
	reader   *stretchReader
	estimate estimate
	// gaps is set once the JVM is known to need it.
	gaps *edenGaps
	// asked is set once the JVM has started.
	asked bool
	// last is where the threads stood when the trace ended. It is nil if the JVM had gone.
	last []position

	stacks *stacks
	// sites weighs the places at which objects of a shape were seen.
	sites map[shape]map[sighting]float64
}

// sighting is a site, and a thread that was seen there.
type sighting struct {
	site   *stackGroup
	thread int
}

// The events of a sampled trace.
const (
	inNewBuffer   = "allocation-in-new-buffer"
	outsideBuffer = "allocation-outside-buffer"
	allocatorEnds = "allocator-ends"
)

// samplers holds the starts of the functions' names, and which arguments are the object's size and the thread.
// An allocation's first two are the Klass and the object. The size of a new buffer comes third.
var samplers = []struct {
	event        string
	names        []string
	size, thread int
}{
	{inNewBuffer, []string{"_ZN11AllocTracer27send_allocation_in_new_tlabEP5KlassP", "_ZN11AllocTracer33send_allocation_in_new_tlab_eventE11KlassHandleP"}, 3, 4},
	{outsideBuffer, []string{"_ZN11AllocTracer28send_allocation_outside_tlabEP5KlassP", "_ZN11AllocTracer34send_allocation_outside_tlab_eventE11KlassHandleP"}, 2, 3},
	{event: allocatorEnds, names: standIns["thread-stop"].functions},
}

// Start implements Kind.
func (k *SampledAlloc) Start(s *Session) (err error) {
	if k.threads, err = newAllocators(s); err != nil {
		return err
	}
	probes, err := k.probes(s)
	if err != nil {
		return err
	}
	var options uprobe.Options
	if k.Stacks {
		options.Stack, k.sites = stackBytes, map[shape]map[sighting]float64{}
		k.stacks, k.names = newStacks(s), newThreadNames(s)
	}
	k.estimate, k.reader = newEstimate(), newStretchReader(s, k.threads, creditPerSecond)
	s.onTick(func() error { return k.tick(s) })
	if err := s.watch(probes, options, k.handle); err != nil {
		return err
	}
	if k.ask(s); !k.asked {
		return nil
	}
	return k.threads.begin(s)
}

func (k *SampledAlloc) ask(s *Session) {
	if k.asked {
		return
	}
	vm, err := s.VM()
	if k.asked = err == nil; !k.asked {
		return
	}
	if k.identify(vm); !refillsUnseen(vm) {
		return
	}
	if reserve, err := vm.TLABReserve(); err == nil {
		k.gaps, k.threads.refillsUnseen = newEdenGaps(newStretchReader(s, k.threads, creditForGaps), reserve), true
	}
}

func (k *SampledAlloc) tick(s *Session) error {
	if s.reason != "" {
		k.last, _ = k.threads.positions(s) // the summary allows for a JVM that has gone
	}
	if k.ask(s); k.gaps != nil {
		if err := k.gaps.tick(k.estimate.total, func(now position) { k.advance(now, "", 0) }); err != nil {
			return err
		}
	}
	k.reader.nextBatch()
	k.estimate.offer(k.reader)
	return nil
}

// advance takes in what a thread allocated before an object of this class and size, or else before its position.
func (k *SampledAlloc) advance(now position, class string, size target.Size) {
	next, between, inGaps := k.threads.step(now, size)
	k.threads.latest[now.thread] = next
	if k.estimate.expect(between, class); k.gaps != nil {
		k.gaps.pending += inGaps
	}
}

func (k *SampledAlloc) probes(s *Session) (probes []Probe, err error) {
	for i, sampler := range samplers {
		for _, name := range sampler.names {
			function, found := s.Library.Function(name)
			if !found {
				continue
			}
			var at site
			if at.Site, err = s.Library.Entry(function); err != nil {
				return nil, err
			}
			k.threads.addArguments(&at, uprobe.Argument(sampler.thread))
			if sampler.event != allocatorEnds {
				classArgument(s, &at, function)
				at.add(parameter{"object", address}, uprobe.Argument(1))
				at.add(parameter{"size", size}, uprobe.Argument(sampler.size))
			}
			if sampler.event == inNewBuffer {
				at.add(parameter{"buffer", size}, uprobe.Argument(2))
			}
			probe := Probe{Name: sampler.event, Source: Symtab}
			probe.addSite(at)
			probes = append(probes, probe)
		}
		if len(probes) != i+1 {
			return nil, target.Errorf(heap.ErrNoSuch, "sampling needs the symbols of AllocTracer, which a stripped libjvm lacks, as do JDK 9 and those before 8u262: "+
				"%w works with -XX:+%s, and %w with any JVM", remedy.ExactCount, allocFlag, remedy.Histogram)
		}
	}
	return probes, nil
}

func (k *SampledAlloc) handle(h Hit) {
	bytes, _ := h.Number("size")
	class, object := "", allocated{1, target.Size(bytes)}
	if h.Probe.Name != allocatorEnds {
		class = cmp.Or(h.Name("class"), unknown)
	}
	now, ok := positionAt(h)
	if !ok {
		return // the next stretch takes in these bytes
	}
	if k.gaps != nil {
		k.gaps.see(h, now)
	}
	if k.advance(now, class, object.bytes); class == "" {
		return
	}
	k.samples++
	k.add(class, object)
	if k.Stacks {
		site, of := k.stacks.group(class, k.stacks.decode(h.Event, false)), shapeOf(class, object.bytes)
		thread := k.names.see(h)
		site.add(object)
		site.threads[thread] += float64(object.bytes)
		if k.sites[of] == nil {
			if len(k.sites) >= maxClasses {
				return
			}
			k.sites[of] = map[sighting]float64{}
		}
		// The larger its buffers, the more rarely a thread is seen.
		k.sites[of][sighting{site, thread}] += float64(max(now.buffer, 1))
	}
}

// noStack stands for the sites of objects that were found in buffers, but whose like no probe saw.
const noStack = "[no stack]"

// addToSites shares out what was allocated inside buffers among the sites of objects of the same shape.
func (k *SampledAlloc) addToSites(of shape, sum amount) {
	var total float64
	for _, weight := range k.sites[of] {
		total += weight
	}
	weights := map[*stackGroup]float64{}
	for seen, weight := range k.sites[of] {
		weights[seen.site] += weight
		seen.site.threads[seen.thread] += sum.bytes * weight / total
	}
	for site, weight := range weights {
		site.add(sum.times(weight / total).rounded())
	}
	if total == 0 {
		k.stacks.group(of.class, []stackfile.Frame{{Function: noStack}}).add(sum.rounded())
	}
}

// Summary implements Kind.
func (k *SampledAlloc) Summary(s *Session) (Summary, error) {
	for _, now := range k.last {
		k.advance(now, "", 0)
	}
	k.reader.lastBatch()
	k.estimate.offer(k.reader)
	var seen, unseen target.Size
	for sum := range maps.Values(k.classes) {
		seen += sum.bytes
	}
	if k.last == nil {
		unseen = k.threads.room()
	}
	counted, reads := seen+k.estimate.read, k.reader.reads
	if k.gaps != nil {
		bytes, sample := k.gaps.finish()
		k.estimate.addApart(bytes, sample)
		counted += min(bytes, k.gaps.read)
		if bytes > (seen+k.estimate.total)/10 {
			reads = k.gaps.samples
		}
	}
	inside, guessed := k.estimate.finish()
	total := seen + k.estimate.total
	for _, of := range slices.SortedFunc(maps.Keys(inside), shape.compare) {
		if k.add(of.class, inside[of].rounded()); k.Stacks {
			k.addToSites(of, inside[of])
		}
	}

	const fewStretches = 30
	switch {
	case guessed+unseen > total/10:
		s.incomplete(fmt.Sprintf("the classes of up to %d%% of the bytes are not known, as no buffer like theirs could be read: trace for longer, or %v",
			100*(guessed+unseen)/(total+unseen), remedy.CountExactly))
	case reads < fewStretches && total-counted > total/10:
		s.warn(fmt.Sprintf("an estimate from only %d reads of memory is rough: trace for longer", reads))
	}
	var sites []*stackGroup
	if k.Stacks {
		sites = append([]*stackGroup{}, k.stacks.finishEstimate(s, total)...)
	}
	return k.summary(s, sites, Field{"exact", false}, Field{"accuracy", "estimate"}, Field{"samples", k.samples}, Field{"counted_bytes", counted})
}
