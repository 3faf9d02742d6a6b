package gc

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

const (
	// windowSize trades the cost of a system call against staying in the processor's cache.
	windowSize = 128 << 10
	// headerRoom covers all that is read of an object to learn its class and size.
	headerRoom = 256

	// The low bits of a mark word that the collector has replaced, in every release.
	forwardedBits = 3
)

// cursor steps through the objects of one span, reading it a window at a time.
type cursor struct {
	// offset is the position in window. An object that ends by limit needs no new window.
	offset, limit uint64

	span
	// base is the address of window[0].
	base   target.Address
	filled target.Address
	// live is the part of the span's mark bitmap that covers the window; bit 0 stands for liveBase.
	live     []byte
	liveBase target.Address
	// The slack lets the hot loops read a header without a bounds check.
	window [windowSize + 2*headerRoom]byte
}

func (c *cursor) start(s span) {
	c.span, c.base, c.filled, c.offset, c.limit = s, s.Start, s.Start, 0, 0
}

func (c *cursor) position() target.Address { return c.base.Add(target.Size(c.offset)) }

func (c *cursor) done() bool { return c.position() >= c.End }

func (c *cursor) word(at target.Size) uint64 {
	return binary.LittleEndian.Uint64(c.window[c.offset+uint64(at):])
}

// fill moves the window to the position, unless the header there is already in it.
func (c *cursor) fill(mem target.Memory) error {
	if c.offset < c.limit {
		return nil
	}
	c.base, c.offset, c.limit = c.position(), 0, 0
	c.filled = min(c.End, c.base.Add(windowSize))
	if err := mem.Read(c.window[:c.filled.Sub(c.base)], c.base); err != nil {
		return err
	}
	if c.limit = uint64(c.filled.Sub(c.base)); c.filled != c.End || c.limit == windowSize {
		c.limit -= headerRoom
	}
	if c.marks == nil {
		return nil
	}
	wordCovers := target.Size(64) << c.marks.shift
	first := c.base.Sub(c.marks.covers) / wordCovers
	words := c.filled.Sub(c.marks.covers).AlignUp(wordCovers)/wordCovers - first
	c.live = append(c.live[:0], make([]byte, words*wordSize)...)
	c.liveBase = c.marks.covers.Add(first * wordCovers)
	return mem.Read(c.live, c.marks.bits.Add(first*wordSize))
}

// nextMarked returns the offset of the first marked address at or after offset, or limit.
func (c *cursor) nextMarked(offset uint64) uint64 {
	lead, shift := uint64(c.base.Sub(c.liveBase)), c.marks.shift&63
	for bit := (lead + offset) >> shift; bit/64*8 < uint64(len(c.live)); bit = bit&^63 + 64 {
		if rest := binary.LittleEndian.Uint64(c.live[bit/64*8:]) >> (bit % 64); rest != 0 {
			return min((bit+uint64(bits.TrailingZeros64(rest)))<<shift-lead, c.limit)
		}
	}
	return c.limit
}

// parsed is an object that a cursor has stepped over.
type parsed struct {
	address target.Address
	size    target.Size
	*kind
	forwarded bool
}

// errOverrun is a span that does not end with an object.
var errOverrun = target.Errorf(heap.ErrUnsettled, "an object runs past the end of its space")

// step is the slow path, which handles every case. It returns the next object, or the address 0
// at the end of the span. After an error the cursor stays on what it could not read.
func (c *cursor) step(t *classTable) (parsed, error) {
	for !c.done() {
		if err := c.fill(t.source.Target); err != nil {
			return parsed{}, err
		}
		if c.marks != nil {
			if c.offset = c.nextMarked(c.offset); c.offset == c.limit {
				continue
			}
		}
		if c.freeList != nil {
			if size, free := c.freeList.freeChunk(c.word(0), c.word(wordSize)); free {
				if err := c.advance(size, c.freeList.minBlock); err != nil {
					return parsed{}, err
				}
				continue
			}
		}
		return c.object(t)
	}
	return parsed{}, nil
}

func (c *cursor) object(t *classTable) (parsed, error) {
	format := &t.source.Format
	o := parsed{address: c.position(), forwarded: c.word(0)&forwardedBits == forwardedBits}
	var err error
	if o.kind, err = t.find(t.place.Extract(c.word(t.place.Offset))); errors.Is(err, errNoClass) {
		return o, target.Errorf(heap.ErrUnsettled, "the heap has no object header at %v, where one should be", o.address)
	} else if err != nil {
		return o, err
	}
	k := o.kind
	o.size = k.sizing.Size(uint32(c.word(k.sizing.CountAt)), format.Alignment)
	room := o.size
	if c.freeList != nil {
		room = max(room, c.freeList.minBlock)
	}
	return o, c.advance(room, max(k.Class.InstanceSize, wordSize))
}

func (c *cursor) advance(n, least target.Size) error {
	if n < least || n > c.End.Sub(c.position()) {
		return target.Errorf(errOverrun, "the object at %v runs past the end of its space", c.position())
	}
	c.offset += uint64(n)
	return nil
}

// startOfObject walks a span up to an address. It returns 0 if no object covers it.
func (src *Source) startOfObject(s span, a target.Address) (target.Address, error) {
	t, c := newClassTable(src, nil), new(cursor)
	for c.start(s); ; {
		// The hot loop stops short of the address, and the slow path takes the last step.
		if limit := c.limit; s.isDense() && c.offset < limit {
			c.limit = min(limit, uint64(a.Sub(c.base)))
			t.countDense([]*cursor{c})
			c.limit = limit
		}
		o, err := c.step(t)
		switch {
		case err != nil:
			return 0, err
		case o.address == 0 || o.address > a:
			return 0, nil
		case a < o.address.Add(o.size):
			return o.address, nil
		}
	}
}

func (s span) isDense() bool { return s.marks == nil && s.freeList == nil && !s.unwalkable }
