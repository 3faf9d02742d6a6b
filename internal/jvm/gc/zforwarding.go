package gc

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// forwardingTable says where the objects of relocated pages went. ZGC leaves references stale
// until the next cycle, so even on an idle JVM few can be followed without it.
type forwardingTable struct {
	heap    *zHeap
	entries target.Address
	// read decodes a non-null entry.
	read func(r *vmstructs.Reader, entry uint64) *forwarding
	// known has a place for each granule, filled on demand.
	known []atomic.Pointer[forwarding]

	mu      sync.Mutex
	byEntry map[uint64]*forwarding
}

// forwarding is the moves of one page.
type forwarding struct {
	start zOffset
	// shift turns an offset in the page into an object's index.
	shift uint
	// pageRetained is set until the page is given up, after which its addresses may be reused.
	pageRetained bool
	// pageLeaving is set from then until the collector is through with freeing the page. That takes
	// long if it has to wait for a processor, and meanwhile the page may hold old copies or new objects.
	pageLeaving bool
	// pageClaimed is set while the page is compacted in place, for which its count of users is negated.
	pageClaimed bool
	// slots is the JVM's hash table, whose format split knows.
	slots slotTable
	split func(slot uint64) (index uint64, to zOffset, used bool)

	// moves holds the used slots again, under a hash of our own. It is built after the stop.
	once  sync.Once
	moves []move
	// compacted ends the part of the page that has been filled again by compacting it in place.
	compacted zOffset
	err       error
}

// move is an object's index plus one, above its new offset. An empty place is 0.
type move uint64

const moveOffsetBits = 45

func (m move) key() uint64 { return uint64(m) >> moveOffsetBits }
func (m move) to() zOffset { return zOffset(m) & (1<<moveOffsetBits - 1) }

// slotTable is read only when it is needed: all slots together can be as large as the live objects.
type slotTable struct {
	memory target.Memory
	target.Range
}

func (z *zHeap) slotsAt(r *vmstructs.Reader, a target.Address, count int64) slotTable {
	size := target.Size(r.Limit("forwarding slots", count, maxForwardingSlots)) * wordSize
	return slotTable{z.vm.Target, target.Range{Start: a, End: a.Add(size)}}
}

// read goes through the table in pieces that fit the buffer.
func (s slotTable) read(buffer []byte, use func(piece []byte)) error {
	for a := s.Start; a < s.End; {
		piece := buffer[:min(target.Size(len(buffer)), s.End.Sub(a))]
		if err := s.memory.Read(piece, a); err != nil {
			return err
		}
		use(piece)
		a = a.Add(target.Size(len(piece)))
	}
	return nil
}

// retainSlots reads the slots of all loaded forwarding, so that a capture holds them.
func (t *forwardingTable) retainSlots(r *vmstructs.Reader) {
	buffer := make([]byte, 256<<10)
	for _, f := range t.byEntry {
		if r.Err() == nil {
			r.Fail(f.slots.read(buffer, func([]byte) {}))
		}
	}
}

var notRelocated = new(forwarding)

// maxForwardingSlots is twice the most that a page has: two for each of 2^18 objects.
const maxForwardingSlots = 1 << 20

func (z *zHeap) newForwardingTable(r *vmstructs.Reader, entries target.Address, count int64) *forwardingTable {
	n := r.Limit("ZGC granules", count, int(z.view.Size()>>granuleShift))
	return &forwardingTable{heap: z, entries: entries, read: z.readForwarding, known: make([]atomic.Pointer[forwarding], n), byEntry: map[uint64]*forwarding{}}
}

// get returns the forwarding of the page at an offset, or nil if it has none.
func (t *forwardingTable) get(o zOffset) (*forwarding, error) {
	granule := o.granule()
	if granule >= uint64(len(t.known)) {
		return nil, nil
	}
	f := t.known[granule].Load()
	if f == nil {
		r := t.heap.vm.Reader()
		if t.load(r, granule, 1); r.Err() != nil {
			return nil, r.Err()
		}
		f = t.known[granule].Load()
	}
	if f == notRelocated {
		return nil, nil
	}
	return f, nil
}

func (t *forwardingTable) load(r *vmstructs.Reader, first uint64, n int) {
	if first >= uint64(len(t.known)) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, entry := range t.readEntries(r, first, min(n, len(t.known)-int(first))) {
		f := notRelocated
		if entry != 0 {
			if f = t.byEntry[entry]; f == nil {
				f = t.read(r, entry)
			}
			if r.Err() != nil {
				return
			}
			t.byEntry[entry] = f
		}
		t.known[first+uint64(i)].Store(f)
	}
}

// readEntries takes a table that a core leaves out as empty, which it is until its generation first relocates.
func (t *forwardingTable) readEntries(r *vmstructs.Reader, first uint64, n int) []uint64 {
	try := t.heap.vm.Reader()
	entries := try.Words(t.entries.Add(target.Size(first)*wordSize), n)
	if errors.Is(try.Err(), target.ErrUnreadable) {
		maps, _ := t.heap.vm.Target.Mappings()
		if neverWritten(maps, target.Range{Start: t.entries, End: t.entries.Add(target.Size(len(t.known)) * wordSize)}) {
			return make([]uint64, n)
		}
	}
	r.Fail(try.Err())
	return entries
}

// neverWritten reports whether a table lies in private, anonymous memory that a core lists without any data.
// The kernel does that to a mapping that was never written, and to one marked MADV_DONTDUMP, which ZGC's tables are not.
func neverWritten(maps []target.Mapping, table target.Range) bool {
	return slices.ContainsFunc(maps, func(m target.Mapping) bool {
		return m.Intersect(table) == table && m.Writable && !m.Readable && !m.Shared && m.Path == ""
	})
}

// forward returns where the object that was at an offset is now.
func (t *forwardingTable) forward(o zOffset) (zOffset, error) {
	f, err := t.get(o)
	if f == nil {
		return o, err
	}
	o = f.forward(o)
	return o, f.err
}

// readForwarding reads a ZForwarding of JDK 17 and later. Its slots follow the struct.
func (z *zHeap) readForwarding(r *vmstructs.Reader, entry uint64) *forwarding {
	at := target.Address(entry)
	users := int32(r.Int(at, z.ForwardingUsers))
	return &forwarding{
		start: zOffset(r.Uint(z.ForwardingRange.In(at), z.RangeStart)), shift: uint(r.Uint(at, z.ForwardingShift)),
		pageRetained: users != 0, pageClaimed: users < 0, pageLeaving: z.unfinished(r, at),
		slots: z.slotsAt(r, at.Add(z.ForwardingSize), r.IntAt(z.ForwardingCount.In(at), wordSize)),
		split: func(slot uint64) (uint64, zOffset, bool) {
			const offsetBits = 45
			return slot >> (1 + offsetBits), zOffset(slot >> 1 & (1<<offsetBits - 1)), slot&1 != 0
		},
	}
}

// unfinished reads what lies, unexported, beside a forwarding's count of users. With generations a flag
// after it is set at the end. Without, a pointer to the page before it is cleared.
func (z *zHeap) unfinished(r *vmstructs.Reader, forwarding target.Address) bool {
	users := z.ForwardingUsers.In(forwarding)
	if z.vm.Collector == hotspot.GenerationalZGC {
		done := r.UintAt(users.Add(z.ForwardingUsers.Width), 1)
		if done > 1 {
			r.Corruptf("ZGC's forwarding at %v is in no known state", forwarding)
		}
		return done == 0
	}
	return r.UintAt(users-target.Address(wordSize), wordSize) != 0
}

// forward leaves an offset as it is if the object has not been copied yet.
func (f *forwarding) forward(o zOffset) zOffset {
	f.once.Do(f.index)
	if m := *f.place(uint64(o-f.start)>>f.shift + 1); m != 0 {
		return m.to()
	}
	return o
}

// mayBeOldCopy reports whether what lies at an offset can be an object that has left it. Where the page is being compacted
// in place, the lower part has new copies already. Once that is done, the rest takes objects from other pages.
func (f *forwarding) mayBeOldCopy(o zOffset) bool {
	if !f.pageRetained && !f.pageLeaving {
		return false
	}
	f.once.Do(f.index)
	return f.compacted == 0 || f.pageRetained && o >= f.compacted
}

func (f *forwarding) eachMove(buffer []byte, use func(move)) error {
	return f.slots.read(buffer, func(piece []byte) {
		for ; len(piece) > 0; piece = piece[wordSize:] {
			if index, to, ok := f.split(binary.LittleEndian.Uint64(piece)); ok {
				use(move((index+1)<<moveOffsetBits) | move(to))
			}
		}
	})
}

func (f *forwarding) index() {
	buffer := make([]byte, 32<<10)
	used := 0
	f.err = f.eachMove(buffer, func(move) { used++ })
	f.moves = make([]move, 1<<bits.Len(uint(used+used/2)))
	if f.err != nil {
		return
	}
	f.err = f.eachMove(buffer, func(m move) {
		// A JVM that runs may have added slots since they were counted, and one place must stay empty.
		if used--; used >= 0 {
			*f.place(m.key()) = m
		}
		// Compacting in place moves an object down within its page, or leaves it where it is.
		if from := f.start + zOffset(m.key()-1)<<f.shift; f.start <= m.to() && m.to() <= from {
			f.compacted = max(f.compacted, m.to()+1)
		}
	})
}

func (f *forwarding) place(key uint64) *move {
	mask := uint64(len(f.moves) - 1)
	i := key * fibonacciHash >> 40 & mask
	for f.moves[i].key() != key && f.moves[i] != 0 {
		i = (i + 1) & mask
	}
	return &f.moves[i]
}
