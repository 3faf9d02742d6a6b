package heap_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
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

// strained runs a test on random heaps, with another number of cores and depth of trees for each.
func strained(t *testing.T, n uint64, test func(*testing.T, *heaptest.Builder)) {
	turn := 0
	heaptest.EachRandom(t, n, func(t *testing.T, b *heaptest.Builder) {
		turn++
		heap.Strain(t, 1+turn%5, []int{1, 2, 3, 32}[turn%4])
		test(t, b)
	})
}

func TestAnObjectRetainsWhatItsRemovalWouldFree(t *testing.T) {
	strained(t, 60, func(t *testing.T, b *heaptest.Builder) {
		want, finalizable := b.Retained(), b.Finalizable(nil)
		for _, scope := range []heap.Scope{heap.Live, heap.Weak} {
			d, objects := dominators(t, b, scope), b.InScope(scope)
			for _, a := range objects {
				v := d.VertexAt(a)
				retained, err := d.RetainedBy(t.Context(), v)
				got := slices.DeleteFunc(slices.Clone(objects), func(a target.Address) bool { return !retained.Has(d.VertexAt(a)) })
				if err != nil || !slices.Equal(got, want[a]) {
					t.Fatalf("%v retains %v, %v; want %v", a, got, err, want[a])
				}
				if d.InTree(v) && (d.Retained(v) != b.SizeOf(got...) || (d.StrengthOf(v) == heap.ByFinalizer) != finalizable.Has(a)) {
					t.Fatalf("%v retains %d bytes, want %d; its strength is %d", a, d.Retained(v), b.SizeOf(got...), d.StrengthOf(v))
				}
			}
			if got, _ := d.Finalizable(); got != b.SizeOf(b.In(finalizable)...) {
				t.Fatalf("%d bytes wait for the finalizer, want %v", got, b.In(finalizable))
			}
		}
	})
}

// tangle builds a random tree of one class, in which some objects get more referrers. The shape is more varied than a Random heap's.
func tangle(seed uint64, n int) *heaptest.Builder {
	b, r := heaptest.New(heaptest.Compressed), rand.New(rand.NewPCG(seed, 1))
	fields := []string{"a", "b", "c", "d"}
	class := b.Class("app.Node", fields...)
	type slot struct {
		holder target.Address
		field  string
	}
	var nodes []target.Address
	var free []slot
	fill := func(reach int, to target.Address) {
		i := len(free) - 1 - r.IntN(min(reach, len(free)))
		b.Set(free[i].holder, free[i].field, to)
		free = slices.Delete(free, i, i+1)
	}
	for range n {
		nodes = append(nodes, b.Instance(class))
	}
	r.Shuffle(n, func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	reach, sharing := 2<<r.IntN(6), 2+r.IntN(8)
	for i, node := range nodes {
		if i > 0 {
			fill(reach, node)
		}
		for _, field := range fields {
			free = append(free, slot{node, field})
		}
		if r.IntN(sharing) == 0 {
			shared := nodes[max(0, i-r.IntN(reach))]
			fill(2*reach, shared)
			fill(2*reach, shared)
		}
	}
	b.Static("app.Main.TOP", nodes[0])
	return b
}

func TestTheDominatorOfASharedObjectIsWhereItsWaysPart(t *testing.T) {
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			b := tangle(seed, 100)
			heap.Strain(t, 1+int(seed%3), []int{2, 5, 32, 32}[seed%4])
			d := dominators(t, b, heap.Live)
			for a, want := range b.Retained() {
				if got := d.Retained(d.VertexAt(a)); got != b.SizeOf(want...) {
					t.Fatalf("%v retains %d bytes, want those of %v", a, got, want)
				}
			}
		})
	}
}

func TestTheAnswerDoesNotDependOnTheCores(t *testing.T) {
	type answer struct {
		parent, dominator heap.Vertex
		retained          target.Size
	}
	var want []answer
	for _, cores := range []int{1, 2, 7, 32} {
		heap.Strain(t, cores, 4+cores)
		d, got := dominators(t, tangle(1, 5000), heap.Live), []answer(nil)
		for v := range d.Root() {
			got = append(got, answer{d.Parent(v), d.Dominator(v), d.Retained(v)})
		}
		if want == nil {
			want = got
		} else if !slices.Equal(got, want) {
			t.Errorf("%d cores give other paths, dominators or sizes than one", cores)
		}
	}
}

// faulty panics as the reading of a mapped file does.
type faulty struct{}

func (faulty) Add(int64) { panic("fault") }
func (faulty) Clear()    {}

func TestAFaultLeavesNoHalfSumsToTheNextQuestion(t *testing.T) {
	b := tangle(1, 100)
	ix := b.Index(t, heap.Live)
	if _, err := ix.Holding(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	func() {
		defer func() { _ = recover() }()
		_, err := ix.Dominators(t.Context(), func(string, int64) heap.Meter { return faulty{} })
		t.Fatalf("no fault: %v", err)
	}()
	d, err := ix.Dominators(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := d.Retained(d.Root()); got != ix.Total().Bytes {
		t.Errorf("the roots retain %d of %d bytes", got, ix.Total().Bytes)
	}
}

func TestTooManyVerticesOrExitsAreRefused(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	var shared, holders []target.Address
	for range 100 {
		shared = append(shared, b.Bytes(1))
	}
	for range 100 {
		holders = append(holders, b.Array(shared...))
	}
	b.Root(heap.RootVM, holders...)
	for _, limit := range []int{150, 5000} {
		heap.LimitCount(t, limit)
		if _, err := b.Index(t, heap.Live).Holding(t.Context(), nil); !errors.Is(err, heap.ErrTooLarge) {
			t.Errorf("with a limit of %d: %v", limit, err)
		}
	}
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

func TestAnObjectIsHeldInTheStrongestWay(t *testing.T) {
	strained(t, 60, func(t *testing.T, b *heaptest.Builder) {
		g, err := b.Index(t, heap.Weak).Holding(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, a := range b.InScope(heap.Weak) {
			want := heap.ByName
			for want < heap.NotHeld && !b.Held(want, nil).Has(a) {
				want++
			}
			if got := g.StrengthOf(g.VertexAt(a)); got != want {
				t.Fatalf("%v has the strength %d, want %d", a, got, want)
			}
		}
	})
}
