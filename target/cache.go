package target

import "sync"

const (
	pageSize = 4096
	// Pages are cut from slabs, which keeps the allocator out of a pause.
	slabPages = 64
)

// Cache turns the many small reads of a decoder into few page-sized reads of the memory below.
// It never notices a change, so it must not outlive the stop in which it was filled.
type Cache struct {
	mem   Memory
	limit int

	mu    sync.Mutex
	pages map[Address]*[pageSize]byte
	// store holds every page buffer made so far; the first len(pages) are in use.
	store []*[pageSize]byte
}

// NewCache returns a cache that forgets everything whenever it has grown to limit bytes.
func NewCache(mem Memory, limit Size) *Cache {
	return &Cache{mem: mem, limit: int(max(limit/pageSize, 1)), pages: map[Address]*[pageSize]byte{}}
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

func (c *Cache) page(start Address) *[pageSize]byte {
	if page := c.pages[start]; page != nil {
		return page
	}
	if len(c.pages) == c.limit {
		clear(c.pages)
	}
	if len(c.pages) == len(c.store) {
		slab := make([][pageSize]byte, slabPages)
		for i := range slab {
			c.store = append(c.store, &slab[i])
		}
	}
	page := c.store[len(c.pages)]
	if c.mem.Read(page[:], start) != nil {
		return nil
	}
	c.pages[start] = page
	return page
}
