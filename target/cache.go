package target

import "sync"

const (
	pageSize = 4096
	// A block is the pages that are read together when reads run through memory in order.
	blockPages = 16
	blockSize  = blockPages * pageSize
)

// Cache turns the many small reads of a decoder into few page-sized reads of the memory below.
// It never notices a change, so it must not outlive the stop in which it was filled.
type Cache struct {
	mem Memory
	// readsAhead is off for a Viewer. It would save no system call there, and a core would open, and
	// warn of, whatever file happens to be mapped next.
	readsAhead bool

	mu sync.Mutex
	// The cache is direct-mapped: a page has one place in it, which it takes from any other.
	blocks []*block
	// run is the block in which pages were last read ahead.
	run Range
}

type block struct {
	// ends holds the address just past each page, so that 0 means none.
	ends [blockPages]Address
	data *[blockSize]byte
}

// NewCache returns a cache that holds about limit bytes.
func NewCache(mem Memory, limit Size) *Cache {
	_, held := mem.(Viewer)
	return &Cache{mem: mem, readsAhead: !held, blocks: make([]*block, max(limit/blockSize, 1))}
}

// Read implements Memory. Reads longer than a page go past the cache.
func (c *Cache) Read(p []byte, a Address) error {
	if len(p) > pageSize {
		return c.mem.Read(p, a)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for rest, at := p, a; len(rest) > 0; {
		page := c.page(at &^ (pageSize - 1))
		if page == nil {
			// A core may hold part of a page, and the error should name the address asked for.
			return c.mem.Read(p, a)
		}
		n := copy(rest, page[at%pageSize:])
		rest, at = rest[n:], at.Add(Size(n))
	}
	return nil
}

func (c *Cache) page(start Address) []byte {
	end := start + pageSize
	if end == 0 {
		return nil
	}
	b, i := c.blockOf(start), start/pageSize%blockPages
	page := b.data[i*pageSize:][:pageSize]
	if b.ends[i] == end {
		return page
	}
	// Two neighbours in a row show a run, upwards or downwards. The rest of the block is then read
	// at once, and so is the block into which the run goes on.
	base, first, last := start-i*pageSize, i, i
	switch {
	case start == c.run.End, i >= 2 && b.ends[i-1] == start && b.ends[i-2] == start-pageSize:
		last = blockPages - 1
	case end == c.run.Start, i+2 < blockPages && b.ends[i+1] == end+pageSize && b.ends[i+2] == end+2*pageSize:
		first = 0
	}
	if c.readsAhead && first != last && c.fill(b, base, first, last) {
		c.run = Range{base, base + blockSize}
		return page
	}
	if c.fill(b, base, i, i) {
		return page
	}
	return nil
}

func (c *Cache) blockOf(a Address) *block {
	// Fibonacci hashing keeps apart the spaces whose starts differ only in high bits.
	const goldenRatio = 0x9E3779B97F4A7C15
	place := &c.blocks[(uint64(a/blockSize)*goldenRatio>>32)*uint64(len(c.blocks))>>32]
	if *place == nil {
		*place = &block{data: new([blockSize]byte)}
	}
	return *place
}

// fill reads the pages first to last of the block at base.
func (c *Cache) fill(b *block, base, first, last Address) bool {
	clear(b.ends[first : last+1])
	if c.mem.Read(b.data[first*pageSize:(last+1)*pageSize], base+first*pageSize) != nil {
		return false
	}
	for i := first; i <= last; i++ {
		b.ends[i] = base + (i+1)*pageSize
	}
	return true
}
