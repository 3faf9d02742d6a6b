package heap_test

import (
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func dominators(t *testing.T, b *heaptest.Builder, scope heap.Scope) *heap.Dominators {
	d, err := b.Index(t, scope).Dominators(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestAnObjectRetainsWhatItsRemovalWouldFree(t *testing.T) {
	heaptest.EachRandom(t, 45, func(t *testing.T, b *heaptest.Builder) {
		want, finalizable := b.Retained(), b.Finalizable(nil)
		for _, scope := range []heap.Scope{heap.Live, heap.Weak} {
			d, objects := dominators(t, b, scope), b.InScope(scope)
			for _, a := range objects {
				v := d.VertexAt(a)
				retained := d.RetainedBy(v)
				got := slices.DeleteFunc(slices.Clone(objects), func(a target.Address) bool { return !retained.Has(d.VertexAt(a)) })
				if !slices.Equal(got, want[a]) {
					t.Fatalf("%v retains %v, want %v", a, got, want[a])
				}
				if p := d.PlaceOf(v); p >= 0 && (d.Retained[p] != b.SizeOf(got...) || d.IsFinalizable(v) != finalizable.Has(a)) {
					t.Fatalf("%v retains %d bytes, want %d; finalizable: %t", a, d.Retained[p], b.SizeOf(got...), d.IsFinalizable(v))
				}
			}
			if got, _ := d.Finalizable(); got != b.SizeOf(b.In(finalizable)...) {
				t.Fatalf("%d bytes wait for the finalizer, want %v", got, b.In(finalizable))
			}
		}
	})
}

func TestTheFinalizerRetainsNothingThatIsHeldSoftly(t *testing.T) {
	for name, next := range map[string]bool{"queued": true, "not queued": false} {
		b := heaptest.New(heaptest.Compressed)
		cached := b.Bytes(1000)
		dead := b.Array(cached)
		final, wantQueued := b.New(heaptest.Final, dead), target.Size(0)
		if next {
			b.Set(final, "next", final)
			wantQueued = b.SizeOf(dead)
		}
		b.Static("app.Main.ALL", b.Array(final, b.New(heaptest.Soft, cached)))
		if all, queued := dominators(t, b, heap.Live).Finalizable(); all != b.SizeOf(dead) || queued != wantQueued {
			t.Errorf("%s: %d bytes wait and %d are queued, want %d and %d", name, all, queued, b.SizeOf(dead), wantQueued)
		}
	}
}

func TestASearchFindsTheStrongestWay(t *testing.T) {
	heaptest.EachRandom(t, 60, func(t *testing.T, b *heaptest.Builder) {
		search, err := b.Index(t, heap.All).Search(heap.Watch(t.Context()))
		if err != nil {
			t.Fatal(err)
		}
		var stronger heaptest.Set
		for strength := range heap.ByWeak + 1 {
			held := b.Held(strength, nil)
			for _, a := range b.In(held.Minus(stronger)) {
				if v := search.VertexAt(a); !search.Reach(v) || search.StrengthOf(v) != strength {
					t.Fatalf("%v is not found with the strength %d", a, strength)
				}
			}
			stronger = held
		}
		for _, o := range b.Objects {
			if search.Reach(search.VertexAt(o.Address)) != stronger.Has(o.Address) {
				t.Fatalf("the garbage at %v is reached", o.Address)
			}
		}
	})
}
