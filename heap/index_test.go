package heap_test

import (
	"cmp"
	"errors"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func TestEachScopeHasWhatItPromises(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		narrowest := map[target.Address]heap.Scope{}
		in := func(scope heap.Scope) target.Address {
			a := b.Bytes(1)
			narrowest[a] = scope
			return a
		}
		b.Static("app.Main.ALL", b.Array(
			in(heap.Live), b.New(heaptest.Soft, in(heap.Live)), b.New(heaptest.Final, in(heap.Live)),
			b.New(heaptest.Weak, in(heap.Weak)), b.New(heaptest.Phantom, b.New(heaptest.Weak, in(heap.Weak)))))
		b.Root(heap.RootWeak, in(heap.Weak))
		b.Thread("main").Frame("app.Main.main", in(heap.Live), in(heap.All)+8)
		used, dead := b.Loader("used"), b.Loader("dead")
		used.Constant(in(heap.Live))
		dead.Constant(in(heap.Weak))
		b.Root(heap.RootJNIGlobal, b.Instance(used.Class("app.Plugin")))
		for scope := range heap.All + 1 {
			ix := b.Index(t, scope)
			for a, from := range narrowest {
				if ix.Has(a) != (scope >= from) {
					t.Errorf("scope %d has %v: %t, yet that belongs to scope %d", scope, a, ix.Has(a), from)
				}
			}
		}
	})
}

func TestWhatSeemsAnOldCopyIsLeftOutAndAsksForAnotherStop(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		old, moved := b.Bytes(1), b.Bytes(1)
		b.Thread("main").Registers(map[target.Address]target.Address{old: moved})
		if ix := b.Index(t, heap.Live); ix.Has(old) || !ix.Has(moved) || !ix.MayHaveStale {
			t.Errorf("the old copy: %t, the new one: %t, in doubt: %t", ix.Has(old), ix.Has(moved), ix.MayHaveStale)
		}
		// Once the heap vouches for it, it is a twin, and the thread holds it.
		b.Root(heap.RootJNIGlobal, old)
		ix := b.Index(t, heap.Live)
		if held := slices.ContainsFunc(ix.Roots(), func(r heap.Root) bool { return r.Address == old && r.Kind == heap.RootStack }); !held || ix.MayHaveStale {
			t.Errorf("the thread holds the twin: %t, in doubt: %t", held, ix.MayHaveStale)
		}
	})
}

func TestIndexEqualsBruteForce(t *testing.T) {
	strained(t, 60, func(t *testing.T, b *heaptest.Builder) {
		for scope := range heap.All + 1 {
			ix, want := b.Index(t, scope), b.InScope(scope)
			if total := ix.Total(); total.Instances != int64(len(want)) || total.Bytes != b.SizeOf(want...) || ix.Damage() != nil {
				t.Fatalf("scope %d has %+v, %v; want %d objects of %d bytes", scope, total, ix.Damage(), len(want), b.SizeOf(want...))
			}
			checkNumbering(t, b, ix, want)
			for _, a := range want {
				checkEdges(t, b, ix, a)
			}
		}
	})
}

func checkNumbering(t *testing.T, b *heaptest.Builder, ix *heap.Index, want []target.Address) {
	numbers, err := ix.Numbering()
	if err != nil {
		t.Fatal(err)
	}
	var got []target.Address
	for _, part := range ix.Parts(512) {
		if first := numbers.First(part); int(first) != len(got) {
			t.Fatalf("a part starts with the number %d, after %d objects", first, len(got))
		}
		for o := range ix.Objects(part) {
			if built := b.At(o.Address); o.Class != built.Class || o.Size != built.Size || o.Length != built.Length {
				t.Fatalf("%+v was built as %+v", o, built)
			}
			got = append(got, o.Address)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("scope %d has %v, want %v", ix.Scope, got, want)
	}
	for _, o := range b.Objects {
		number := int32(slices.Index(want, o.Address))
		if numbers.Of(o.Address) != number || numbers.Of(o.Address+4) != -1 || number >= 0 && numbers.Object(number).Address != o.Address {
			t.Fatalf("%v has the number %d, want %d", o.Address, numbers.Of(o.Address), number)
		}
	}
}

func checkEdges(t *testing.T, b *heaptest.Builder, ix *heap.Index, a target.Address) {
	var got, want []heap.Edge
	ix.Edges(ix.At(a), func(e heap.Edge) {
		if e.Kind != heap.EdgeLoaderData {
			got = append(got, e)
		} else if o := b.At(a); !slices.Contains(ix.Loaders()[e.Loader].Holds, a) || o.Mirrors == nil && o.Class.Name != heap.LoaderClass {
			t.Errorf("the %s at %v leads to the data of loader %d", o.Class.Name, a, e.Loader)
		}
	})
	for _, l := range append(b.At(a).Links, heaptest.Link{To: heaptest.Mirror(b.At(a).Class), Kind: heap.EdgeClass}) {
		if ix.Has(l.To) {
			want = append(want, heap.Edge{To: l.To, Offset: l.Offset, Kind: l.Kind})
		}
	}
	byOffset := func(a, b heap.Edge) int { return cmp.Compare(a.Offset, b.Offset) }
	slices.SortFunc(got, byOffset)
	if slices.SortFunc(want, byOffset); !slices.Equal(got, want) {
		t.Fatalf("%v has the edges %v, want %v", a, got, want)
	}
}

func TestWhatOnlyStacksReachIsCountedApart(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		shared, own := b.Static("app.Main.SHARED", b.Bytes(100)), b.Bytes(200)
		local := b.Array(shared, own)
		b.Thread("main").Frame("app.Main.main", local, shared)
		if got, want := b.Index(t, heap.Live).Conservative, (heap.Tally{Instances: 2, Bytes: b.SizeOf(local, own)}); got != want {
			t.Errorf("%+v, want %+v", got, want)
		}
	})
}

func TestAReferenceToNoObjectIsDamage(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		inside := b.Bytes(100) + 32
		b.Static("app.Main.ALL", b.Array(inside, inside+1<<20))
		if ix := b.Index(t, heap.Live); ix.Broken != 2 || ix.Has(inside) || !errors.Is(ix.Damage(), heap.ErrUnsettled) {
			t.Errorf("%d references are broken: %v", ix.Broken, ix.Damage())
		}
	})
}

func TestWithoutLeavesTheIndexAsItWas(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	gone := b.Bytes(100)
	holder := b.Static("app.Main.ALL", b.Array(gone))
	ix := b.Index(t, heap.Live)
	less := ix.Without([]target.Address{gone, gone})
	_, found := less.Through(less.At(holder), b.At(holder).Class.ArrayBase)
	if found || !ix.Has(gone) || ix.Len()-less.Len() != 1 || ix.Total().Bytes-less.Total().Bytes != b.SizeOf(gone) {
		t.Errorf("found: %t; %+v became %+v", found, ix.Total(), less.Total())
	}
}
