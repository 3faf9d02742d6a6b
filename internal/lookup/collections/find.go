package collections

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// ErrTooLarge means that a key can be found only by reading more of a map than the Finder may.
var ErrTooLarge = target.Errorf(target.ErrUnsupported, "the map is too large to search")

// Finder looks up keys in the maps of one moment of a heap. It is for one goroutine.
type Finder struct {
	heap              *heap.Heap
	maxNodes, maxText int
	// scanned has the maps that had to be read whole.
	scanned map[target.Address][]Match
}

// Match is an entry, with its key written out.
type Match struct {
	Key Key
	Entry
}

// NewFinder returns a Finder for keys of up to maxText characters, which follows at most maxNodes nodes for each.
func NewFinder(h *heap.Heap, maxNodes, maxText int) *Finder {
	return &Finder{heap: h, maxNodes: maxNodes, maxText: maxText, scanned: map[target.Address][]Match{}}
}

// KeyAt writes out the key at an address. It reports whether that is a value, and short enough to be found.
func (f *Finder) KeyAt(a target.Address) (Key, bool) {
	k, err := keyOf(f.heap.At(a), f.maxText+1)
	return k, err == nil && k.Type != ObjectKey && len(k.units()) <= f.maxText && !strings.ContainsRune(k.Text, utf8.RuneError)
}

// Find returns the entries of a map that a key may mean. The map must be one that a Reader reads.
func (f *Finder) Find(o heap.Object, typed Key) (found []Match, _ error) {
	for _, readings := range typed.readings() {
		for _, k := range readings {
			near, err := f.near(o, k)
			if err != nil {
				return nil, err
			}
			for _, m := range near {
				if m.Key == k || k.Type == ObjectKey && m.Entry.Key.String() == k.Text {
					found = append(found, m)
				}
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found, nil
}

// A map of up to fewEntries is read whole, which checks it against its size.
const fewEntries = 64

// near returns some entries of a map, among which are all that have a key.
func (f *Finder) near(o heap.Object, k Key) ([]Match, error) {
	if all, known := f.scanned[o.Address]; known {
		return all, nil
	}
	r := NewReader(f.heap, f.maxNodes)
	head, err := r.Read(o, 0, 0)
	if head == nil {
		return nil, err
	}
	if head.Length > fewEntries {
		w := &walk{Reader: r, want: math.MaxInt32, counting: true}
		if inner, how := w.unwrap(o); how.base != nil && seekers[how.base.Name] != nil && seekers[how.base.Name](w, inner, k) {
			return f.matches(o, &w.Collection, w.err)
		}
	}
	if head.Length > f.maxNodes {
		return nil, f.tooLarge(o)
	}
	whole, err := r.Read(o, 0, math.MaxInt32)
	all, err := f.matches(o, whole, err)
	if err == nil {
		f.scanned[o.Address] = all
	}
	return all, err
}

func (f *Finder) tooLarge(o heap.Object) error {
	return target.Errorf(ErrTooLarge, "to find such a key, all of the %s must be read, and that is more than %d entries", o.Class.Name, f.maxNodes)
}

func (f *Finder) matches(o heap.Object, c *Collection, err error) ([]Match, error) {
	switch {
	case err != nil || c == nil:
		return nil, err
	case c.Doubt != "":
		return nil, c.Unsettled(o)
	case c.Exhausted:
		return nil, f.tooLarge(o)
	}
	all := make([]Match, len(c.Entries))
	for i, e := range c.Entries {
		all[i].Entry = e
		if all[i].Key, err = keyOf(f.heap.At(e.Key), f.maxText+1); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Unsettled is the error for a collection that has a Doubt.
func (c *Collection) Unsettled(o heap.Object) error {
	return target.Errorf(heap.ErrUnsettled, "the %s is being changed or is damaged: %s", o.Class.Name, c.Doubt)
}

// IsMap goes by the class alone.
func IsMap(c *heap.Class) bool {
	_, how := nearestKnown(c)
	return how.kind == Map
}

// keyFields has, for each field in which a map or its node keeps a value, those in which it may keep the key.
var keyFields = map[string][]string{"value": {"key", "referent"}, "val": {"key"}, "v": {"k"}, "v0": {"k0"}}

// KeyBeside returns the key that goes with what a part of a map holds in a field or, in an array, at an index,
// if that may be a value. Only Find can tell for sure. The map is the innermost, where one wraps another.
func KeyBeside(of, part heap.Object, field string, index int) (key target.Address, found bool) {
	base, _ := nearestKnown(of.Class)
	if base == nil {
		return 0, false
	}
	of = of.As(base.Name)
	var keys []heap.Value
	switch i := slices.IndexFunc(keyFields[field], part.Has); {
	case i >= 0:
		if v, err := part.Field(keyFields[field][i]); err == nil {
			keys = append(keys, v)
		}
	case part.Class.Name != "[Ljava.lang.Object;":
	case of.Has("keyUniverse"):
		keys, _ = of.Ref("keyUniverse").Elements(index, 1)
	case index%2 == 1:
		keys, _ = part.Elements(index-1, 1)
	}
	if len(keys) == 0 {
		return 0, false
	}
	// Most maps have no such field, and no stand-in for null.
	null, _ := of.Field("NULL_KEY")
	return unmask(keys[0].Address(), null.Address()), true
}
