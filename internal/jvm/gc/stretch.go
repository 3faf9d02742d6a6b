package gc

import (
	"cmp"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// StretchReader counts the objects in stretches of memory that hold nothing else, such as what
// a thread has filled of its allocation buffer. It works under every collector, and needs no stop.
type StretchReader struct {
	// Copied is about how many bytes it has read from the JVM, classes included.
	Copied target.Size

	table  *classTable
	cursor cursor
}

// NewStretchReader returns a reader that remembers the classes that it meets.
func (src *Source) NewStretchReader() *StretchReader {
	return &StretchReader{table: newClassTable(src, (*heap.Class).IsArray)}
}

// Count passes on each array by itself, and other objects in sums. It fails, perhaps after some
// of that, unless the stretch starts and ends with an object.
func (r *StretchReader) Count(stretch target.Range, visit func(heap.Tally)) error {
	const bytesForClass = 8 << 10
	t, c, known := r.table, &r.cursor, len(r.table.kinds)
	err := r.walk(stretch, visit)
	r.Copied += target.Size(len(t.kinds)-known)*bytesForClass + c.filled.Sub(c.base)
	for word, k := range t.kinds {
		if t.flush(hotIndex(uint64(word) << t.place.Shift)); k.Instances > 0 {
			visit(k.Tally)
			k.Instances, k.Bytes = 0, 0
		}
	}
	return err
}

func (r *StretchReader) walk(stretch target.Range, visit func(heap.Tally)) error {
	t, c := r.table, &r.cursor
	cursors := []*cursor{c}
	for c.start(span{Range: stretch}); ; {
		t.countDense(cursors)
		window := target.Range{Start: c.base, End: c.filled}
		o, err := c.step(t)
		if c.base != window.Start {
			r.Copied += window.Size()
		}
		switch {
		case err != nil || o.address == 0:
			return err
		case o.watched:
			visit(heap.Tally{Class: o.Class, Instances: 1, Bytes: o.size})
		default:
			o.Instances, o.Bytes = o.Instances+1, o.Bytes+o.size
		}
	}
}

// Eden lists the memory that holds the objects of eden, under Serial, CMS and Parallel. It needs no stop.
func (src *Source) Eden() (used []target.Range, err error) {
	c, err := src.collector()
	if err != nil {
		return nil, err
	}
	withEden, ok := c.(interface {
		eden(*vmstructs.Reader) span
	})
	if !ok {
		return nil, target.Errorf(target.ErrUnsupported, "%s has no eden in one piece", src.Collector)
	}
	if collecting, err := Pausing(src.VM, src.VM); collecting || err != nil {
		return nil, cmp.Or(err, heap.ErrUnsettled)
	}
	r := src.Reader()
	eden := withEden.eden(r)
	tlabs, err := src.TLABs()
	r.Fail(err)
	for _, s := range cutTLABs([]span{eden}, tlabs) {
		used = append(used, s.Range)
	}
	return used, r.Err()
}
