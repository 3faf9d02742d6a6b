package collections_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/collections"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func TestEachWindowOfEachCollection(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		for _, size := range []int{0, 1, 2, 7} {
			var items, pairs []target.Address
			var elements, entries []collections.Entry
			for i := range int32(size) {
				key, value := b.Integer(i), b.Integer(-i)
				items, pairs = append(items, key), append(pairs, key, value)
				elements, entries = append(elements, collections.Entry{Value: key}), append(entries, collections.Entry{Key: key, Value: value})
			}
			kinds := map[target.Address]collections.Kind{
				b.ArrayList(10, items...): collections.List, b.LinkedList(items...): collections.List,
				b.ArrayDeque(8, 6, items...): collections.Queue, b.HashSet(4, items...): collections.Set,
				b.New("java.util.Collections$UnmodifiableCollection", b.HashSet(2048, items...)): collections.Set,
				b.HashMap(4, pairs...): collections.Map, b.ConcurrentHashMap(4, pairs...): collections.Map, b.TreeMap(pairs...): collections.Map,
			}
			ix := b.Index(t, heap.All)
			for a, kind := range kinds {
				want := elements
				if kind == collections.Map {
					want = entries
				}
				for _, h := range []*heap.Heap{b.Heap(), ix.Heap} {
					checkWindows(t, h, a, kind, want)
				}
				checkLayout(t, ix, a, size)
			}
		}
	})
}

func checkWindows(t *testing.T, h *heap.Heap, a target.Address, kind collections.Kind, all []collections.Entry) {
	for first := range len(all) + 2 {
		for _, n := range []int{0, 1, 3, 100} {
			want := all[min(first, len(all)):min(first+n, len(all))]
			c, err := collections.NewReader(h, 1000).Read(h.At(a), first, n)
			if err != nil || c == nil || c.Kind != kind || c.Length != len(all) || !slices.Equal(c.Entries, want) || c.Doubt != "" || c.Exhausted {
				t.Fatalf("%d from %d of a %s: %+v, %v; want %v", n, first, h.At(a).Class.Name, c, err, want)
			}
		}
	}
}

func checkLayout(t *testing.T, ix *heap.Index, a target.Address, size int) {
	o := ix.At(a)
	layout, err := collections.LayoutOf(o.Class)
	if err != nil || (layout == nil) != strings.Contains(o.Class.Name, "Unmodifiable") {
		t.Fatalf("%s: %+v, %v", o.Class.Name, layout, err)
	}
	if layout == nil {
		return
	}
	if layout.Inner != 0 {
		inner, _ := ix.Through(o, layout.Inner)
		checkLayout(t, ix, inner.Address, size)
		return
	}
	var array heap.Object
	if layout.Array != 0 {
		array, _ = ix.Through(o, layout.Array)
	}
	if got := layout.Size(ix, o, int64(array.Length)); got != int64(size) {
		t.Errorf("the layout of %s gives the size %d, want %d", o.Class.Name, got, size)
	}
}

func TestACollectionInMidUpdateIsDoubted(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	x := b.Integer(1)
	ring := b.SetBits(b.LinkedList(x, x), "size", 5)
	ends := b.At(ring).Links
	b.Set(ends[1].To, "next", ends[0].To)
	for a, want := range map[target.Address]string{
		b.SetBits(b.ArrayList(2, x), "size", 3):        "3 elements from slot 0, in an array of 2",
		b.SetBits(b.HashMap(4, x, x), "size", 2):       "records 2 entries but holds 1",
		b.SetBits(b.TreeMap(x, x, x, x), "size", 1):    "records 1 entries but holds more",
		b.SetBits(b.HashMap(4, x, x), "size", -1):      "records -1 entries",
		b.SetBits(b.ArrayDeque(4, 0, x, x), "tail", 0): "empty by its indexes",
		ring: "twice",
	} {
		h := b.Heap()
		if c, err := collections.NewReader(h, 1000).Read(h.At(a), 0, 100); err != nil || c == nil || !strings.Contains(c.Doubt, want) {
			t.Errorf("%+v, %v; want the doubt %q", c, err, want)
		}
	}
}

func TestAReaderStopsAtItsAllowance(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	list := b.LinkedList(make([]target.Address, 20)...)
	h := b.Heap()
	if c, err := collections.NewReader(h, 5).Read(h.At(list), 0, 20); err != nil || !c.Exhausted || len(c.Entries) != 5 || c.Length != 20 || c.Doubt != "" {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestASubclassIsReadUnlessItHasItsOwnElements(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	for part, readable := range map[string]bool{"size:I": true, "method size(I)I": true, "method size()I": false, "method iterator()Ljava/util/Iterator;": false} {
		class := b.Class("app.List", "extends java.util.ArrayList", part)
		list := b.Instance(class, b.Array(0))
		if !strings.HasPrefix(part, "method") {
			b.SetBits(list, "size", 99)
		}
		h := b.Heap()
		c, err := collections.NewReader(h, 10).Read(h.At(list), 0, 1)
		layout, _ := collections.LayoutOf(class)
		if err != nil || (c != nil) != readable || (layout != nil) != readable || readable && (c.Length != 0 || c.Doubt != "" || !layout.Subclass) {
			t.Errorf("with %s: %+v, %+v, %v", part, c, layout, err)
		}
	}
}

func TestAFinderRefusesToReadALargeMapWhole(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	var pairs []target.Address
	for i := range int32(100) {
		pairs = append(pairs, b.Integer(i), 0)
	}
	m, h := b.HashMap(128, pairs...), b.Heap()
	key := collections.Key{Type: collections.ObjectKey, Text: pairs[198].String()}
	if _, err := collections.NewFinder(h, 99, 10).Find(h.At(m), key); !errors.Is(err, collections.ErrTooLarge) {
		t.Errorf("%v, want a refusal", err)
	}
	if found, err := collections.NewFinder(h, 200, 10).Find(h.At(m), key); err != nil || len(found) != 1 || found[0].Key.Text != "99" {
		t.Errorf("%+v, %v", found, err)
	}
}
