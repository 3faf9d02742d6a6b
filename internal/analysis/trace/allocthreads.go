package trace

import (
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type allocatorEntries struct {
	// Retired counts all that a thread has allocated, but for what lies in its present buffer.
	Retired     vmstructs.Field  `vm:"Thread::_allocated_bytes" kind:"integer"`
	Buffer      vmstructs.Field  `vm:"Thread::_tlab" kind:"struct"`
	Start       vmstructs.Field  `vm:"ThreadLocalAllocBuffer::_start" kind:"pointer"`
	Top         vmstructs.Field  `vm:"ThreadLocalAllocBuffer::_top" kind:"pointer"`
	End         vmstructs.Field  `vm:"ThreadLocalAllocBuffer::_end" kind:"pointer"`
	Heap        vmstructs.Static `vm:"Universe::_collectedHeap" kind:"pointer"`
	Collections vmstructs.Field  `vm:"CollectedHeap::_total_collections" kind:"integer"`
}

// position is how far a thread has come in allocating.
type position struct {
	thread target.Address
	id     int
	// allocated counts from the thread's start.
	allocated target.Size
	// free is what is left of the buffer, whose whole size is buffer.
	free        target.Range
	buffer      target.Size
	collections uint64
	// newBuffer is set if a probe has just seen the buffer taken.
	newBuffer, ending bool
}

// stretch is what a thread allocated between two of its positions.
type stretch struct {
	// start is 0 unless all of it lies in one buffer.
	start target.Address
	size  target.Size
	// collections is how many had begun before its first object. Any later one may have reused the memory.
	collections uint64
}

// allocators follows the positions of a JVM's threads.
type allocators struct {
	entries allocatorEntries
	// latest is by JavaThread. A thread that ends stays in it, since it can still allocate then.
	latest map[target.Address]position
	// refillsUnseen is set where threads also allocate in edenGaps.
	refillsUnseen bool
}

func newAllocators(s *Session) (*allocators, error) {
	entries, err := vmstructs.Bind[allocatorEntries](s.Tables)
	return &allocators{entries: entries, latest: map[target.Address]position{}}, err
}

// begin notes where the threads stand. Any other thread, as in a JVM that is still starting, begins at nothing.
func (a *allocators) begin(s *Session) error {
	positions, err := a.positions(s)
	for _, p := range positions {
		if a.refillsUnseen {
			p.free = target.Range{}
		}
		a.latest[p.thread] = p
	}
	return err
}

// positions reads those of all threads. Their list can change under the reader, so it has a few tries.
func (a *allocators) positions(s *Session) (positions []position, err error) {
	const tries = 5
	for range tries {
		if positions, err = a.readPositions(s); err == nil {
			return positions, nil
		}
	}
	return nil, err
}

func (a *allocators) readPositions(s *Session) (positions []position, err error) {
	vm, err := s.VM()
	if err != nil {
		return nil, err
	}
	e, r := a.entries, vm.Reader()
	collections := a.collections(r)
	threads, err := vm.Threads()
	if err != nil {
		return nil, err
	}
	for _, t := range threads {
		buffer := e.Buffer.In(t.Address)
		p := position{thread: t.Address, id: t.ID, allocated: target.Size(r.Uint(t.Address, e.Retired)), collections: collections}
		p.enter(r.Pointer(buffer, e.Start), r.Pointer(buffer, e.Top), r.Pointer(buffer, e.End))
		positions = append(positions, p)
	}
	return positions, r.Err()
}

func (a *allocators) collections(r *vmstructs.Reader) uint64 {
	return r.Uint(r.StaticPointer(a.entries.Heap), a.entries.Collections)
}

// enter adds the present buffer, unless the thread has none or is just changing it.
func (p *position) enter(start, top, end target.Address) {
	if start != 0 && start <= top && top <= end {
		p.allocated += top.Sub(start)
		p.free, p.buffer = target.Range{Start: top, End: end}, end.Sub(start)
	}
}

// addArguments has the kernel copy what positionAt needs.
func (a *allocators) addArguments(at *site, thread uprobe.Operand) {
	e := a.entries
	at.add(parameter{"thread", address}, thread)
	at.add(parameter{"retired", size}, thread.Load(e.Retired.Offset, e.Retired.Width))
	at.add(parameter{"start", address}, thread.Load(e.Buffer.Offset+e.Start.Offset, pointerSize))
	at.add(parameter{"top", address}, thread.Load(e.Buffer.Offset+e.Top.Offset, pointerSize))
	at.add(parameter{"end", address}, thread.Load(e.Buffer.Offset+e.End.Offset, pointerSize))
	at.add(parameter{"collections", number}, uprobe.Constant(int64(e.Heap.Address)).Load(0, pointerSize).Load(e.Collections.Offset, e.Collections.Width))
}

// positionAt returns the position just after the object of a hit.
func positionAt(h Hit) (p position, ok bool) {
	ok = true
	value := func(name string) uint64 {
		v, has := h.Number(name)
		ok = ok && has
		return v
	}
	pointer := func(name string) target.Address { return target.Address(value(name)) }
	p = position{thread: pointer("thread"), id: h.Thread, allocated: target.Size(value("retired")), collections: value("collections"), ending: h.Probe.Name == allocatorEnds}
	if p.newBuffer = h.Probe.Name == inNewBuffer; p.newBuffer {
		// Up to JDK 10 the thread has not taken the buffer yet.
		start := pointer("object")
		p.enter(start, start.Add(target.Size(value("size"))), start.Add(target.Size(value("buffer"))))
	} else {
		p.enter(pointer("start"), pointer("top"), pointer("end"))
	}
	return p, ok
}

// step returns a thread's next position, and what it allocated before the object of this size that it has just made.
// The part of that which lies in edenGaps is given apart.
func (a *allocators) step(now position, object target.Size) (next position, between stretch, inGaps target.Size) {
	before := a.latest[now.thread]
	// A new thread can get the address of one that has ended, and a native thread that attaches again keeps its id.
	if before.id != now.id || before.ending && now.allocated < before.allocated+object {
		before = position{}
	}
	if now.allocated < before.allocated+object {
		return before, stretch{}, 0 // this is older than what was read of the thread
	}
	collected, room := before.collections != now.collections, before.free.Size()
	sameBuffer := !now.newBuffer && !collected && before.free.Contains(now.free.Start)
	switch {
	case sameBuffer:
		// An agent's heap sampler lowers the end that the thread shows.
		now.free.End, now.buffer = max(now.free.End, before.free.End), max(now.buffer, before.buffer)
	case a.refillsUnseen && !now.newBuffer:
		now.free = target.Range{} // this buffer is a gap
	}
	now.ending = now.ending || before.ending

	all := now.allocated - before.allocated - object
	between = stretch{before.free.Start, all, before.collections}
	switch {
	case a.refillsUnseen && sameBuffer:
		between.size = min(all, now.free.Start.Sub(before.free.Start))
	case all <= room:
	case !a.refillsUnseen:
		between.start = 0 // events were lost
	case collected:
		between.size = room / 2 // nothing tells how full the buffer was
	default:
		between.size = room // this takes in the filler at its end, of some 1%
	}
	return now, between, all - between.size
}

// room is how much the threads can have allocated since they were last seen.
func (a *allocators) room() (sum target.Size) {
	for _, p := range a.latest {
		if !p.ending {
			sum += p.free.Size()
		}
	}
	return sum
}
