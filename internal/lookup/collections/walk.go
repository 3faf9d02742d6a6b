package collections

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

type object = heap.Object

const (
	// Following a node costs about as much as scanning this many array slots.
	slotsPerNode = 64
	slotsPerRead = 1024
	maxWrappers  = 64
	// maxCounted keeps one long queue from using up the allowance just to learn its length.
	maxCounted = 50_000
)

// walk is one reading of a collection. It keeps its first error; after that, every reference
// reads as null and every number as 0, which ends all loops.
type walk struct {
	*Reader
	Collection
	// fields is that of the recipe in use.
	fields
	first, want int
	// depth counts the wrappers and views that have been passed, and values is set if one is of a map's values.
	depth  int
	values bool

	// found counts the entries met so far, and visited holds the nodes.
	found   int
	visited map[target.Address]bool
	// counting is set when the only way to learn the length is to walk to the end.
	counting bool
	err      error
}

func (w *walk) read(o object) {
	if o, how := w.unwrap(o); how.base != nil {
		how.read(w, o)
	}
}

// unwrap returns the collection that has the elements of o, and its recipe.
func (w *walk) unwrap(o object) (object, recognition) {
	for ; w.depth < maxWrappers && w.err == nil; w.depth++ {
		how, err := w.recognise(o.Class)
		if w.fail(err); how.base == nil {
			break
		}
		o, w.fields = o.As(how.base.Name), how.fields
		if w.Kind == "" {
			w.Kind = how.kind
		}
		w.values = w.values || how.kind == Values
		if how.inner == "" || how.read != nil && !o.Has(how.inner) {
			return o, how
		}
		o = w.ref(o, how.inner)
	}
	w.fail(heap.ErrNoSuch)
	return o, recognition{}
}

func (w *walk) fail(err error) { w.err = cmp.Or(w.err, err) }

func (w *walk) doubt(format string, args ...any) {
	if w.Doubt == "" {
		w.Doubt = fmt.Sprintf(format, args...)
	}
}

func (w *walk) field(o object, name string) heap.Value {
	if w.err != nil {
		return heap.Value{}
	}
	v, err := o.Field(name)
	w.fail(err)
	return v
}

func (w *walk) number(o object, name string) int             { return int(w.field(o, name).Int()) }
func (w *walk) address(o object, name string) target.Address { return w.field(o, name).Address() }
func (w *walk) ref(o object, name string) object             { return w.at(w.address(o, name)) }

func (w *walk) at(a target.Address) object {
	o := w.heap.At(a)
	if w.fail(o.Err()); w.err != nil {
		return object{}
	}
	return o
}

// storage returns the backing array, which may be null.
func (w *walk) storage(o object, name string) object {
	array := w.ref(o, name)
	w.Storage, w.Capacity = array.Address, array.Length
	return array
}

func (w *walk) spend(slots int) bool {
	if w.allowance -= slots; w.allowance < 0 {
		w.Exhausted = true
	}
	return !w.Exhausted
}

// done reports whether the walk should end. One that has got every entry goes on, to see if there are too many.
func (w *walk) done() bool {
	if w.err != nil || w.Exhausted || w.Doubt != "" {
		return true
	}
	if w.counting {
		return w.found-w.first-w.want >= maxCounted
	}
	return w.want == 0 || len(w.Entries) == w.want && w.found < w.Length
}

func (w *walk) add(e Entry) {
	if w.found >= w.first && len(w.Entries) < w.want {
		w.Entries = append(w.Entries, e)
	}
	if w.found++; w.found > w.Length && !w.counting {
		w.doubt("it records %d entries but holds more", w.Length)
	}
}

func (w *walk) element(a target.Address) { w.add(Entry{Value: a}) }

func (w *walk) entry(key, value target.Address) {
	switch {
	case w.Kind == Map:
		w.add(Entry{key, value})
	case w.values:
		w.element(value)
	default:
		w.element(key)
	}
}

// expect runs a traversal that should find length entries.
func (w *walk) expect(length int, traverse func()) {
	if w.Length = max(length, 0); length < 0 {
		w.doubt("it records %d entries", length)
	}
	traverse()
	if !w.done() && w.found < w.Length {
		w.doubt("it records %d entries but holds %d", w.Length, w.found)
	}
}

// count runs a traversal of a collection that records no size.
func (w *walk) count(traverse func()) {
	w.counting = true
	traverse()
	w.Length, w.AtLeast = w.found, w.done()
	w.Exhausted = w.Exhausted && len(w.Entries) < w.want
}

// enter reports whether the walk goes on into a node.
func (w *walk) enter(node object) bool {
	if node.IsNull() || w.done() || !w.spend(slotsPerNode) {
		return false
	}
	if w.visited[node.Address] {
		w.doubt("its links lead to the node at %v twice", node.Address)
		return false
	}
	if w.visited == nil {
		w.visited = map[target.Address]bool{}
	}
	w.visited[node.Address] = true
	return true
}

// chain yields a node and those that follow it through a field.
func (w *walk) chain(head object, link string) iter.Seq[object] {
	return func(yield func(object) bool) {
		for node := head; w.enter(node) && yield(node); {
			node = w.ref(node, link)
		}
	}
}

// slots yields the index and content of each slot of an array that is not null.
func (w *walk) slots(array object, backward bool) iter.Seq2[int, target.Address] {
	return func(yield func(int, target.Address) bool) {
		for scanned := 0; scanned < array.Length && !w.done(); scanned += slotsPerRead {
			first, n := scanned, min(slotsPerRead, array.Length-scanned)
			if backward {
				first = array.Length - scanned - n
			}
			if !w.spend(n) {
				return
			}
			values, err := array.Elements(first, n)
			w.fail(err)
			for i := range values {
				if backward {
					i = len(values) - 1 - i
				}
				if a := values[i].Address(); a != 0 && (w.done() || !yield(first+i, a)) {
					return
				}
			}
		}
	}
}

func (w *walk) slot(array object, i int) target.Address {
	values, err := array.Elements(i, 1)
	if w.fail(err); len(values) == 0 {
		w.doubt("its array has no slot %d", i)
		return 0
	}
	return values[0].Address()
}
