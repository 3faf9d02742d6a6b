package waste_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func checkOwners(t *testing.T, b *heaptest.Builder, want map[string]target.Size) waste.Result {
	t.Helper()
	r, got, sum := wasteOf(t, b, 0), map[string]target.Size{}, target.Size(0)
	for i, owner := range r.Owners {
		if got[owner.Field], sum = owner.WastedBytes, sum+owner.WastedBytes; i > 0 && owner.WastedBytes > r.Owners[i-1].WastedBytes {
			t.Errorf("%+v comes after a smaller one", owner)
		}
	}
	if !maps.Equal(got, want) || sum != r.WastedBytes {
		t.Errorf("%d of %d bytes are owned by\n%v, want\n%v", sum, r.WastedBytes, got, want)
	}
	return r
}

func TestAnOwnerIsTheFieldThatHoldsTheContainer(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		text := func() target.Address { return b.String("same") }
		kept := b.Static("app.Main.FIRST", text())
		b.Class("app.Cart", "name", "notes", "tags", "soft", "roster", "cache", "spare")
		b.Class("app.GiftCart", "extends app.Cart")
		b.Class("app.Roster", "extends java.util.ArrayList", "title")
		b.Class("java.util.AbstractMap")
		b.Class("lib.Cache", "extends java.util.AbstractMap", "segments")
		b.Class("lib.Cache$Entry", "value")
		roster, spare := b.SetBits(b.New("app.Roster", b.Array(text()), text()), "size", 1), b.ArrayList(10)
		b.Static("app.Carts.ALL", b.Array(text(), b.New("app.Cart", text()), b.New("app.GiftCart",
			text(), b.HashMap(2, text(), b.ArrayList(1, b.Array(text()))), b.HashSet(2, text()), b.New(heaptest.Soft, text()), roster,
			b.New("lib.Cache", b.Array(b.New("lib.Cache$Entry", text()))), spare)))
		b.Thread("worker").Frame("app.Main.run", b.LinkedList(text()))
		b.Root(heap.RootJNIGlobal, text())

		one := b.SizeOf(kept, first(b, kept))
		r := checkOwners(t, b, map[string]target.Size{
			"app.Carts.ALL": one, "app.Cart.name": 2 * one, "app.Cart.notes": 2 * one, "app.Cart.tags": one, "app.Cart.soft": one,
			"app.Cart.roster": one, "app.Roster.title": one, "app.Cart.cache": one, "app.Cart.spare": b.SizeOf(spare, first(b, spare)),
			"(local variables of app.Main.run)": one, "(JNI global)": one,
		})
		if cut := wasteOf(t, b, 2); !reflect.DeepEqual(cut.Owners, r.Owners[:2]) || cut.OwnersLeftOut != len(r.Owners)-2 {
			t.Errorf("the top two are %+v, with %d left out", cut.Owners, cut.OwnersLeftOut)
		}
	})
}

func TestAnOwnerHasItsKindsAndASharedArrayCountsOnce(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		kept, second := b.String("same"), b.String("same")
		b.Static("app.Kept.ALL", b.Array(kept, b.Bytes(999), b.Integer(1)))
		b.Static("app.Sharing.ALL", b.Array(b.New(heap.StringClass, first(b, kept)), b.Array(b.New(heap.StringClass, first(b, second)))))
		bytes, box := b.Bytes(999), b.Integer(1)
		b.Static("app.Main.ALL", b.Array(box, second, bytes, b.Bytes(999)))

		r := checkOwners(t, b, map[string]target.Size{
			"app.Sharing.ALL": 2 * b.SizeOf(kept), "app.Main.ALL": b.SizeOf(box, second, first(b, second), bytes, bytes),
		})
		want := []waste.Share{
			{Kind: "arrays", Count: 2, WastedBytes: b.SizeOf(bytes, bytes), Address: bytes},
			{Kind: "strings", Count: 1, WastedBytes: b.SizeOf(second, first(b, second)), Address: second},
			{Kind: "boxes", Count: 1, WastedBytes: b.SizeOf(box), Address: box},
		}
		if got := r.Owners[0].Kinds; !slices.Equal(got, want) {
			t.Errorf("%+v, want %+v", got, want)
		}
	})
}

// The lists fill several parts of the heap, their nodes lie between one another, and a climb from each end would take minutes.
func TestOwnersOfLongListsAreTheSameOnAnyCores(t *testing.T) {
	const length = 60_000
	b := heaptest.New(heaptest.Compressed)
	kept := b.Static("app.Main.FIRST", b.Integer(0))
	var heads [3]target.Address
	for i := range length * len(heads) {
		head := &heads[i%len(heads)]
		*head = b.New("java.util.LinkedList$Node", b.Integer(0), 0, *head)
	}
	want := map[string]target.Size{}
	for i, head := range heads {
		field := fmt.Sprint("app.List", i, ".HEAD")
		b.Static(field, head)
		want[field] = length * b.SizeOf(kept)
	}
	defer heap.SetCores(heap.SetCores(1))
	alone := checkOwners(t, b, want)
	for _, cores := range []int{2, 7} {
		if heap.SetCores(cores); !reflect.DeepEqual(wasteOf(t, b, 0), alone) {
			t.Errorf("%d cores give another answer than one", cores)
		}
	}
}

// wasteByObject goes by the manual. A Random heap has no shared arrays, and of collections only lists and HashMaps.
func wasteByObject(b *heaptest.Builder) map[target.Address]target.Size {
	h, wasted, seen := b.Heap(), map[target.Address]target.Size{}, map[string]bool{}
	for _, a := range b.InScope(heap.Live) {
		if o := h.At(a); o.Has("size") {
			wasted[a] = slackOf(b, o)
		}
	}
	for _, v := range valuesIn(b) {
		if seen[v.key] {
			wasted[v.address] = v.size
		}
		seen[v.key] = true
	}
	return wasted
}

func slackOf(b *heaptest.Builder, collection heap.Object) target.Size {
	size, _ := collection.Int("size")
	var array heaptest.Object
	if !collection.Has("first") {
		array = *b.At(first(b, collection.Address))
	}
	needs := size
	if collection.Has("table") {
		for needs = 1; 3*needs < 4*size; {
			needs *= 2
		}
	}
	switch {
	case size == 0 && array.Length == 0:
		return collection.Size
	case size == 0:
		return collection.Size + array.Size
	case int64(array.Length) > 2*needs:
		return array.Size - (array.Class.ArrayBase + target.Size(needs)*b.Format.Oops.Size).AlignUp(b.Format.Alignment)
	}
	return 0
}

// ownerByRecords follows the shortest path, and names it from the builder's records. All roots are "(root)".
func ownerByRecords(b *heaptest.Builder, g *heap.Holding, a target.Address) string {
	parent := g.Parent(g.VertexAt(a))
	if !g.IsObject(parent) {
		return "(root)"
	}
	holder := b.At(g.ObjectOf(parent).Address)
	links := slices.DeleteFunc(slices.Clone(holder.Links), func(l heaptest.Link) bool { return l.To != a })
	link := slices.MinFunc(links, func(a, b heaptest.Link) int { return int(a.Offset) - int(b.Offset) })
	if link.Kind == heap.EdgeStatic {
		return link.Via
	}
	fields, _ := holder.Class.InstanceFields()
	for _, f := range fields {
		if class := f.DeclaredIn.Name; f.Offset == link.Offset && (strings.HasPrefix(class, "app.") || class == heap.ThreadClass || class == heap.LoaderClass) {
			return class + "." + link.Via
		}
	}
	return ownerByRecords(b, g, holder.Address)
}

func TestOwnersEqualBruteForce(t *testing.T) {
	heaptest.EachRandom(t, 300, func(t *testing.T, b *heaptest.Builder) {
		g, err := b.Index(t, heap.Live).Holding(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		got, want := map[string]target.Size{}, map[string]target.Size{}
		for a, size := range wasteByObject(b) {
			if size > 0 {
				want[ownerByRecords(b, g, a)] += size
			}
		}
		for _, owner := range wasteOf(t, b, 0).Owners {
			if strings.HasPrefix(owner.Field, "(") {
				owner.Field = "(root)"
			}
			got[owner.Field] += owner.WastedBytes
		}
		if !maps.Equal(got, want) {
			t.Errorf("%v, want %v", got, want)
		}
	})
}
