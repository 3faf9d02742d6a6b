package query

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

const (
	partSize = 1 << 20
	// batchParts is how many parts all cores read at a time, so that LIMIT ends a scan early.
	batchParts = 64
	// maxKept is the most objects whose addresses are kept for the next scan.
	maxKept = 1 << 23
	noBatch = -1
)

// scan is what is known of where a table's objects lie.
type scan struct {
	parts []heap.Part
	kept  [][]target.Address
	found int64
}

// batch returns the table's objects in one stretch of the heap, and the number of the next, or noBatch.
func (t *classTable) batch(n int) (objects []target.Address, next int, err error) {
	s := &t.scan
	if s.parts == nil {
		s.parts = t.ix.Parts(partSize)
	}
	if n < len(s.kept) {
		return s.kept[n], n + 1, nil
	}
	if s.found == t.count || n*batchParts >= len(s.parts) {
		return nil, noBatch, nil
	}
	parts := s.parts[n*batchParts : min((n+1)*batchParts, len(s.parts))]
	lists := make([][]target.Address, len(parts))
	err = heap.Each(t.ctx, len(parts), func(_, i int) {
		var list []target.Address
		for o := range t.ix.Objects(parts[i]) {
			if t.members[o.Class.Number()] != 0 {
				list = append(list, o.Address)
			}
		}
		lists[i] = list
	})
	if objects = slices.Concat(lists...); t.count <= maxKept {
		s.kept, s.found = append(s.kept, objects), s.found+int64(len(objects))
	}
	return objects, n + 1, err
}

// keyed is an object, and the hash of one of its cells.
type keyed struct {
	hash    uint64
	address target.Address
}

// worthSorting holds from the second search in a column on, if there is room.
func (t *classTable) worthSorting(column int) bool {
	t.lookups[column]++
	return t.lookups[column] > 1 && target.Size(t.count)*target.Size(unsafe.Sizeof(keyed{})) <= t.Memory
}

// search returns the objects whose cell in a column may equal a key.
func (t *classTable) search(column int, key Cell) (found []target.Address, err error) {
	if t.sorted[column] == nil {
		if t.sorted[column], err = t.sort(column); err != nil {
			return nil, err
		}
	}
	sorted, hash := t.sorted[column], hashOf(key)
	i, _ := slices.BinarySearchFunc(sorted, hash, func(k keyed, hash uint64) int { return cmp.Compare(k.hash, hash) })
	for ; i < len(sorted) && sorted[i].hash == hash; i++ {
		found = append(found, sorted[i].address)
	}
	return found, nil
}

func (t *classTable) sort(column int) ([]keyed, error) {
	sorted, stage := make([]keyed, 0, t.count), heap.Watch(t.ctx)
	c := classCursor{table: t}
	err := c.Next()
	for ; err == nil && !c.EOF() && stage.Step(); err = c.Next() {
		cell, err := t.cell(c.at, column)
		if err != nil {
			return nil, err
		}
		if cell.Kind != Null {
			sorted = append(sorted, keyed{hashOf(cell), c.at.Address})
		}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.address, b.address)) })
	return sorted, cmp.Or(err, stage.Err())
}

var hashSeed = maphash.MakeSeed()

// hashOf is the same for cells that SQL may find equal, such as 7, 7.0 and '7'.
func hashOf(c Cell) uint64 {
	number := c.Real + float64(c.Int)
	if c.Kind == Text {
		var err error
		if strings.HasPrefix(c.Text, "0x") || strings.EqualFold(c.Text, "NaN") {
			return maphash.String(hashSeed, c.Text)
		} else if number, err = strconv.ParseFloat(strings.TrimSpace(c.Text), 64); err != nil {
			return maphash.String(hashSeed, timeKey(c.Text))
		}
	}
	return maphash.Comparable(hashSeed, number)
}
