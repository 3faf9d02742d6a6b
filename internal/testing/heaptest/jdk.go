package heaptest

import (
	"slices"
	"unicode/utf16"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// The references. New takes the referent, and then what Reference.next holds once the collector has queued it.
const (
	Soft    = "java.lang.ref.SoftReference"
	Weak    = "java.lang.ref.WeakReference"
	Phantom = "java.lang.ref.PhantomReference"
	Final   = "java.lang.ref.FinalReference"

	referenceClass = "java.lang.ref.Reference"
)

var referentKinds = map[string]heap.EdgeKind{Soft: heap.EdgeSoft, Weak: heap.EdgeWeak, Phantom: heap.EdgePhantom, Final: heap.EdgeFinal}

const compactStrings = 9

// jdk has the fields that jsa reads.
var jdk = map[string][]string{
	heap.StringClass:    {"value", "hash:I", "coder:B"},
	heap.LoaderClass:    {"name", "injected loader_data:J"},
	heap.ThreadClass:    {"name", "target", "contextClassLoader", "tid:J"},
	"java.lang.Integer": {"value:I"},
	"java.lang.Long":    {"value:J"},

	referenceClass: {"referent", "next", "discovered"},
	Soft:           {"extends " + referenceClass},
	Weak:           {"extends " + referenceClass},
	Phantom:        {"extends " + referenceClass},
	Final:          {"extends " + referenceClass},

	"java.util.ArrayList":                          {"elementData", "size:I"},
	"java.util.ArrayDeque":                         {"elements", "head:I", "tail:I"},
	"java.util.LinkedList":                         {"first", "last", "size:I"},
	"java.util.LinkedList$Node":                    {"item", "prev", "next"},
	"java.util.HashMap":                            {"table", "size:I"},
	"java.util.HashMap$Node":                       {"key", "value", "next"},
	"java.util.HashSet":                            {"map"},
	"java.util.TreeMap":                            {"root", "size:I"},
	"java.util.TreeMap$Entry":                      {"key", "value", "left", "right"},
	"java.util.Collections$UnmodifiableCollection": {"c"},
	"java.util.concurrent.ConcurrentHashMap":       {"table", "counterCells", "baseCount:J"},
	"java.util.concurrent.ConcurrentHashMap$Node":  {"key", "val", "next", "hash:I"},
}

// String makes a String with an array of its own.
func (b *Builder) String(text string) target.Address {
	var units, pairs []int64
	for _, unit := range utf16.Encode([]rune(text)) {
		units, pairs = append(units, int64(unit)), append(pairs, int64(unit), int64(unit>>8))
	}
	switch {
	case b.Release < compactStrings:
		return b.New(heap.StringClass, b.Primitives(heap.Char, units...))
	case slices.ContainsFunc(units, func(unit int64) bool { return unit > 0xff }):
		return b.SetBits(b.New(heap.StringClass, b.Primitives(heap.Byte, pairs...)), "coder", 1)
	}
	return b.New(heap.StringClass, b.Primitives(heap.Byte, units...))
}

// Integer makes a new box.
func (b *Builder) Integer(n int32) target.Address {
	return b.SetBits(b.New("java.lang.Integer"), heap.ValueField, int64(n))
}

// ArrayList makes a list whose array has a length.
func (b *Builder) ArrayList(capacity int, elements ...target.Address) target.Address {
	return b.SetBits(b.New("java.util.ArrayList", b.arrayOf(objectClass, capacity, elements)), "size", int64(len(elements)))
}

// ArrayDeque makes a deque whose elements start at the slot head, and wrap around.
func (b *Builder) ArrayDeque(capacity, head int, elements ...target.Address) target.Address {
	ring := make([]target.Address, capacity)
	for i, a := range elements {
		ring[(head+i)%capacity] = a
	}
	deque := b.SetBits(b.New("java.util.ArrayDeque", b.Array(ring...)), "head", int64(head))
	return b.SetBits(deque, "tail", int64((head+len(elements))%capacity))
}

// LinkedList makes a doubly linked list.
func (b *Builder) LinkedList(elements ...target.Address) target.Address {
	var first, last target.Address
	for _, a := range elements {
		node := b.New("java.util.LinkedList$Node", a, last)
		if last == 0 {
			first = node
		} else {
			b.Set(last, "next", node)
		}
		last = node
	}
	return b.SetBits(b.New("java.util.LinkedList", first, last), "size", int64(len(elements)))
}

// table spreads pairs over buckets so that they are iterated in the order given.
func (b *Builder) table(node string, buckets int, pairs []target.Address) target.Address {
	heads := make([]target.Address, buckets)
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		head := &heads[i*buckets/len(pairs)]
		*head = b.New(node, pairs[i], pairs[i+1], *head)
	}
	return b.arrayOf(node, buckets, heads)
}

// HashMap makes a map of keys and values, which take turns.
func (b *Builder) HashMap(buckets int, pairs ...target.Address) target.Address {
	return b.SetBits(b.New("java.util.HashMap", b.table("java.util.HashMap$Node", buckets, pairs)), "size", int64(len(pairs)/2))
}

// ConcurrentHashMap is like HashMap.
func (b *Builder) ConcurrentHashMap(buckets int, pairs ...target.Address) target.Address {
	const class = "java.util.concurrent.ConcurrentHashMap"
	return b.SetBits(b.New(class, b.table(class+"$Node", buckets, pairs)), "baseCount", int64(len(pairs)/2))
}

// HashSet makes a set and its map, whose values are null.
func (b *Builder) HashSet(buckets int, elements ...target.Address) target.Address {
	var pairs []target.Address
	for _, a := range elements {
		pairs = append(pairs, a, 0)
	}
	return b.New("java.util.HashSet", b.HashMap(buckets, pairs...))
}

// TreeMap makes a balanced tree of keys and values, which take turns.
func (b *Builder) TreeMap(pairs ...target.Address) target.Address {
	return b.SetBits(b.New("java.util.TreeMap", b.tree(pairs)), "size", int64(len(pairs)/2))
}

func (b *Builder) tree(pairs []target.Address) target.Address {
	if len(pairs) == 0 {
		return 0
	}
	middle := len(pairs) / 4 * 2
	return b.New("java.util.TreeMap$Entry", pairs[middle], pairs[middle+1], b.tree(pairs[:middle]), b.tree(pairs[middle+2:]))
}
