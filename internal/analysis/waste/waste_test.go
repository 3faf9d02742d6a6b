package waste_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func wasteOf(t *testing.T, b *heaptest.Builder, top int) waste.Result {
	t.Helper()
	r, err := waste.Of(t.Context(), b.Index(t, heap.Live), top)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// first returns what the first field of an object refers to: a String's array, a collection's array or a set's map.
func first(b *heaptest.Builder, a target.Address) target.Address { return b.At(a).Links[0].To }

func TestEqualValuesAreGrouped(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		euro, long := b.String("12 €"), b.String(strings.Repeat("x", 500))
		ints, box := b.Primitives(heap.Int, 1, -2), b.Integer(-7)
		b.Static("app.Main.ALL", b.Array(
			// A cached hash is no part of a value, and a shared array is not wasted.
			euro, b.SetBits(b.String("12 €"), "hash", 5), b.SetBits(b.New(heap.StringClass, first(b, euro)), coderOf(b), 1),
			long, b.String(strings.Repeat("x", 500)), b.String("alone"), b.New(heap.StringClass),
			// These have the same bytes, but not the same characters.
			b.String("\u00ac "), b.String("€"),
			ints, b.Primitives(heap.Int, 1, -2), b.Primitives(heap.Float, 1, -2), b.Primitives(heap.Int, 1, -2, 0),
			box, b.Integer(-7), b.Integer(-7), b.Integer(7), b.SetBits(b.New("java.lang.Long"), "value", -7)))
		b.String("alone")

		r := wasteOf(t, b, 0)
		for _, kind := range []struct{ got, want []waste.Group }{
			{r.Strings.Groups, []waste.Group{
				{Class: heap.StringClass, SourceName: heap.StringClass, Value: strings.Repeat("x", 100), Cut: true, Length: 500, Copies: 2, WastedBytes: b.SizeOf(long, first(b, long)), Address: long},
				{Class: heap.StringClass, SourceName: heap.StringClass, Value: "12 €", Length: 4, Copies: 3, WastedBytes: b.SizeOf(euro, euro, first(b, euro)), Address: euro},
			}},
			{r.Arrays.Groups, []waste.Group{{Class: "[I", SourceName: "int[]", Value: "1, -2", Length: 2, Copies: 2, WastedBytes: b.SizeOf(ints), Address: ints}}},
			{r.Boxes.Groups, []waste.Group{{Class: "java.lang.Integer", SourceName: "java.lang.Integer", Value: "-7", Copies: 3, WastedBytes: b.SizeOf(box, box), Address: box}}},
		} {
			if !slices.Equal(kind.got, kind.want) {
				t.Errorf("%+v, want %+v", kind.got, kind.want)
			}
		}
	})
}

// coderOf names a field that does no harm where a String has no coder.
func coderOf(b *heaptest.Builder) string {
	if b.Named(heap.StringClass).Has("coder") {
		return "coder"
	}
	return "hash"
}

// liveValue is a String, an array or a box, whose kinds are 0, 1 and 2. Equal ones have one key.
type liveValue struct {
	address target.Address
	kind    int
	key     string
	size    target.Size
}

// valuesIn lists them in order of address.
func valuesIn(b *heaptest.Builder) (values []liveValue) {
	h, live, inString := b.Heap(), b.InScope(heap.Live), map[target.Address]bool{}
	for _, a := range live {
		if b.At(a).Class.Name == heap.StringClass {
			inString[first(b, a)] = true
		}
	}
	for _, a := range live {
		o, kind, size, value := h.At(a), 0, b.SizeOf(a), ""
		switch {
		case o.Class.Name == heap.StringClass:
			value, _ = o.Name()
			size += b.SizeOf(first(b, a))
		case o.Class.IsArray() && o.Class.Element != heap.Reference && !inString[a]:
			elements, _ := o.Elements(0, o.Length)
			kind, value = 1, fmt.Sprint(elements)
		case o.Class.Boxed() != 0:
			n, _ := o.Int("value")
			kind, value = 2, fmt.Sprint(n)
		default:
			continue
		}
		values = append(values, liveValue{a, kind, o.Class.Name + " " + value, size})
	}
	return values
}

func TestDuplicatesEqualBruteForce(t *testing.T) {
	heaptest.EachRandom(t, 150, func(t *testing.T, b *heaptest.Builder) {
		seen, want := map[string]int{}, [3]waste.Duplicates{}
		for _, v := range valuesIn(b) {
			kind, key, size := v.kind, v.key, v.size
			if seen[key]++; seen[key] > 1 {
				want[kind].Surplus, want[kind].WastedBytes = want[kind].Surplus+1, want[kind].WastedBytes+size
			}
			if seen[key] == 2 {
				want[kind].LeftOut++
			}
		}
		all, cut := wasteOf(t, b, 0), wasteOf(t, b, 1)
		for i, got := range [][2]waste.Duplicates{{all.Strings, cut.Strings}, {all.Arrays, cut.Arrays}, {all.Boxes, cut.Boxes}} {
			for _, d := range got {
				if d.Surplus != want[i].Surplus || d.WastedBytes != want[i].WastedBytes || len(d.Groups)+d.LeftOut != want[i].LeftOut {
					t.Fatalf("%+v, want %+v with all groups left out", d, want[i])
				}
			}
			if groups := got[0].Groups; !slices.Equal(got[1].Groups, groups[:min(len(groups), 1)]) {
				t.Fatalf("the top of %+v is %+v", groups, got[1].Groups)
			}
		}
	})
}

// So many values do not fit the table at once.
func TestDuplicatesAreFoundOverSeveralRounds(t *testing.T) {
	const boxes, values = 70_000, 60_000
	b := heaptest.New(heaptest.Compressed)
	var all target.Address
	for i := range int32(boxes) {
		all = b.Array(all, b.Integer(i%values))
	}
	b.Static("app.Main.ALL", all)
	r := wasteOf(t, b, 5)
	if got := r.Boxes; r.Owners[0].WastedBytes != got.WastedBytes || got.Surplus != boxes-values || got.LeftOut != boxes-values-5 || got.Groups[4].Value != "4" {
		t.Errorf("%+v, owned by %+v", got, r.Owners)
	}
}

func TestEmptyAndOversizedCollections(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		x := b.Bytes(0)
		sizeOfArray := func(length int) target.Size { return b.SizeOf(b.Array(make([]target.Address, length)...)) }
		emptyList, bareList, bigList := b.ArrayList(10), b.ArrayList(0), b.ArrayList(100, x, x, x)
		emptySet, bigMap, bigDeque := b.HashSet(16), b.ConcurrentHashMap(64, x, x, x, x, x, x, x, x), b.ArrayDeque(32, 31, x, x)
		b.Class("app.Roster", "extends java.util.ArrayList", "owner")
		b.Class("app.Lazy", "extends java.util.ArrayList", "method size()I")
		roster := b.New("app.Roster", b.Array(0, 0))
		b.Static("app.Main.ALL", b.Array(emptyList, bareList, bigList, emptySet, bigMap, bigDeque, roster,
			b.New("app.Lazy", b.Array(0, 0)), b.ArrayList(6, x, x, x), b.HashMap(8, x, x, x, x), b.LinkedList(x)))

		want := map[string]target.Size{
			"2 empty java.util.ArrayList":                        b.SizeOf(emptyList, first(b, emptyList), bareList),
			"1 oversized java.util.ArrayList":                    sizeOfArray(100) - sizeOfArray(3),
			"1 empty java.util.HashSet":                          b.SizeOf(emptySet, first(b, emptySet)) + sizeOfArray(16),
			"1 oversized java.util.concurrent.ConcurrentHashMap": sizeOfArray(64) - sizeOfArray(8),
			"1 oversized java.util.ArrayDeque":                   sizeOfArray(32) - sizeOfArray(3),
			"1 empty app.Roster":                                 sizeOfArray(2),
		}
		r, got, sum := wasteOf(t, b, 0), map[string]target.Size{}, target.Size(0)
		for _, g := range r.Collections.Groups {
			got[fmt.Sprint(g.Count, " ", g.Problem, " ", g.Class)], sum = g.WastedBytes, sum+g.WastedBytes
			if g.Count == 2 && g.Worst.Address != emptyList {
				t.Errorf("the worst is %+v", g.Worst)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) || r.WastedBytes != sum || r.Collections.Count != 7 {
			t.Errorf("%d bytes in %d: %v\nwant %v", r.WastedBytes, r.Collections.Count, got, want)
		}
	})
}
