// Package capture keeps a copy of a stopped process, as a target: the ranges that are copied in
// bulk, and every page that was read through it during the stop. Once it is sealed, any other
// read fails; it never reaches the running process.
package capture

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/jsa-tools/jsa/internal/sys/workers"
	"github.com/jsa-tools/jsa/target"
)

// Capture implements target.Target and target.Viewer.
type Capture struct {
	source target.Target
	// bulk is what Seal reads.
	bulk  target.Memory
	store *Store
	// blocks is in ascending order. Only Seal sets it.
	blocks []block

	mappings func() ([]target.Mapping, error)
	threads  func() ([]target.Thread, error)

	mu     sync.Mutex
	sealed bool
	pages  map[target.Address][]byte
	spare  []byte
	// copied and recorded are the bytes that were asked for, in bulk and page by page.
	copied, recorded target.Size
}

// block is a range that was copied in bulk.
type block struct {
	target.Range
	data []byte
}

// Begin starts a capture of a stopped source. It reuses the store, so any earlier capture in it is void.
func (s *Store) Begin(source target.Target) *Capture {
	return &Capture{
		source: source, bulk: source, store: s, copied: s.plan.Copy, pages: map[target.Address][]byte{},
		mappings: sync.OnceValues(source.Mappings), threads: sync.OnceValues(source.Threads),
	}
}

// Copy is Begin and Seal for memory that is no process.
func (s *Store) Copy(ctx context.Context, from target.Memory, ranges []target.Range) (target.Viewer, error) {
	c := &Capture{bulk: from, store: s}
	return c, c.seal(ctx, ranges)
}

var errOutgrown = target.Errorf(ErrNoRoom, "the capture has outgrown the room that was reserved for it")

// Outgrown reports whether reads were refused for lack of room, and if so gives a plan for another try.
// It must be asked even if all seems well, since a reader may have taken a refusal for a gap.
func (c *Capture) Outgrown() (Plan, bool) {
	plan := c.store.plan
	plan.Copy = max(plan.Copy, c.copied)
	plan.Most = max(plan.Most, plan.withGrowth())
	// Reading ended at the refusal, so more is to come. The guess alone must not lead to a refusal.
	spare := c.store.room - min(c.store.room, plan.besides(plan.Copy, c.recorded))
	plan.Recorded = max(plan.Recorded, c.recorded+min(c.recorded, spare/recordedCost)/2)
	return plan, !c.store.fits(c.copied, c.recorded)
}

// Source returns the stopped process, for reads that need not be kept.
func (c *Capture) Source() target.Target { return c.source }

// Arch implements target.Target.
func (c *Capture) Arch() target.Arch { return c.source.Arch() }

// Mappings implements target.Target. After the stop it works only if it was called during it.
func (c *Capture) Mappings() ([]target.Mapping, error) { return c.mappings() }

// Threads implements target.Target. After the stop it works only if it was called during it.
func (c *Capture) Threads() ([]target.Thread, error) { return c.threads() }

// OpenMapped implements target.Target.
func (c *Capture) OpenMapped(m target.Mapping) (*os.File, error) { return c.source.OpenMapped(m) }

// View implements target.Viewer for the ranges that were copied in bulk.
func (c *Capture) View(r target.Range) []byte {
	i, found := slices.BinarySearchFunc(c.blocks, r.Start, block.Compare)
	if !found {
		return nil
	}
	b := c.blocks[i]
	return b.data[r.Start.Sub(b.Start):min(r.End, b.End).Sub(b.Start)]
}

// Read implements target.Target.
func (c *Capture) Read(p []byte, a target.Address) error {
	for len(p) > 0 {
		data := c.View(target.Range{Start: a, End: max(a, a.Add(target.Size(len(p))))})
		if len(data) == 0 {
			var err error
			if data, err = c.page(a, len(p)); err != nil {
				return err
			}
		}
		n := copy(p, data)
		p, a = p[n:], a.Add(target.Size(n))
	}
	return nil
}

// page returns the bytes from an address to the end of its page. If it has to go to the source,
// it takes the pages for all the wanted bytes at once.
func (c *Capture) page(a target.Address, wanted int) ([]byte, error) {
	const slab = 1 << 20
	c.mu.Lock()
	defer c.mu.Unlock()
	start := a &^ (pageSize - 1)
	if c.pages[start] == nil {
		if c.sealed {
			return nil, target.Errorf(target.ErrUnreadable, "%v is not part of the capture", a)
		}
		size := min((a.Sub(start) + target.Size(wanted)).AlignUp(pageSize), slab)
		if target.Size(len(c.spare)) < size {
			if c.store.fits(c.copied, c.recorded) {
				c.recorded += slab
			}
			if !c.store.fits(c.copied, c.recorded) {
				return nil, errOutgrown
			}
			c.spare = make([]byte, slab)
		}
		if err := c.source.Read(c.spare[:size], start); err != nil {
			return nil, err
		}
		for at := target.Size(0); at < size; at += pageSize {
			c.pages[start.Add(at)] = c.spare[at : at+pageSize]
		}
		c.spare = c.spare[size:]
	}
	return c.pages[start][a.Sub(start):], nil
}

// Recorded lists the pages within a range that have been read one by one.
func (c *Capture) Recorded(within target.Range) (pages []target.Range) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for start := range c.pages {
		if within.Contains(start) {
			pages = append(pages, target.Range{Start: start, End: start + pageSize})
		}
	}
	return pages
}

// pieceSize is what one system call copies.
const pieceSize = 1 << 20

// Seal copies sorted ranges on all cores, and ends the reading of the
// source. Of a range that the source holds only in part, the capture keeps the start.
func (c *Capture) Seal(ranges []target.Range) error { return c.seal(context.Background(), ranges) }

func (c *Capture) seal(ctx context.Context, ranges []target.Range) error {
	type piece struct {
		target.Range
		block int
		at    target.Size
	}
	c.sealed, c.copied = true, 0
	for _, r := range ranges {
		c.copied += r.Size()
	}
	if !c.store.fits(c.copied, c.recorded) {
		return errOutgrown
	}
	var pieces []piece
	var total target.Size
	blocks := make([]block, len(ranges))
	for i, r := range ranges {
		blocks[i] = block{r, c.store.data[total:][:r.Size()]}
		for start := r.Start; start < r.End; start += pieceSize {
			pieces = append(pieces, piece{target.Range{Start: start, End: min(start+pieceSize, r.End)}, i, total + start.Sub(r.Start)})
		}
		total += r.Size()
	}
	var next atomic.Int64
	err := workers.Run(ctx, min(runtime.GOMAXPROCS(0), len(pieces)), func(ctx context.Context, _ int) error {
		var buffer []byte
		if c.store.file != nil {
			buffer = make([]byte, pieceSize)
		}
		for i := next.Add(1) - 1; i < int64(len(pieces)) && ctx.Err() == nil; i = next.Add(1) - 1 {
			p := pieces[i]
			if err := c.store.fill(c.bulk, p.Range, p.at, buffer); errors.Is(err, target.ErrUnreadable) {
				c.mu.Lock()
				blocks[p.block].End = min(blocks[p.block].End, p.Start)
				c.mu.Unlock()
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	c.blocks = blocks
	return err
}
