package holders_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func about(a target.Address) holders.Query {
	return holders.Query{Object: &expr.Expr{Address: a, HasAddress: true}}
}

func treeOf(t *testing.T, ix *heap.Index, q holders.Query, limits holders.Limits) holders.Tree {
	t.Helper()
	tree, err := holders.TreeOf(t.Context(), ix, q, limits)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// checkExpr checks that an expression leads back to the object that it names.
func checkExpr(t *testing.T, ix *heap.Index, text string, want target.Address) {
	t.Helper()
	e, err := expr.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	if o, err := e.EvalObject(ix.Heap, ""); err != nil || o.Address != want {
		t.Fatalf("%s is %v, %v; want %v", text, o.Address, err, want)
	}
}

func TestTreeEqualsBruteForce(t *testing.T) {
	heaptest.EachRandom(t, 30, func(t *testing.T, b *heaptest.Builder) {
		ix, retained := b.Index(t, heap.Live), b.Retained()
		var check func(level []holders.Holder, above target.Size)
		check = func(level []holders.Holder, above target.Size) {
			var sum target.Size
			for i, h := range level {
				biggest := b.SizeOf(retained[h.Address]...)
				if h.Retained < biggest || h.Retained > biggest*target.Size(h.Count) || h.Class != b.At(h.Address).Class.Name || i > 0 && h.Retained > level[i-1].Retained {
					t.Fatalf("%+v is row %d, and its biggest retains %d", h, i, biggest)
				}
				checkExpr(t, ix, h.Expr, h.Address)
				check(h.Holders, h.Retained)
				sum += h.Retained
			}
			if sum > above {
				t.Fatalf("a level has %d of %d bytes", sum, above)
			}
		}
		var total target.Size
		for _, a := range b.InScope(heap.Live) {
			tree, err := holders.TreeOf(t.Context(), ix, about(a), holders.Limits{Depth: 1})
			if retained[a] == nil && errors.Is(err, heap.ErrNoSuch) {
				continue
			}
			if err != nil || tree.Under.Retained != b.SizeOf(retained[a]...) {
				t.Fatalf("%v: %+v, %v; want %v", a, tree.Under, err, retained[a])
			}
			check([]holders.Holder{*tree.Under}, tree.Under.Retained)
			check(tree.Holders, tree.Under.Retained-b.SizeOf(a))
			total += b.SizeOf(a)
		}
		tree := treeOf(t, ix, holders.Query{}, holders.Limits{Depth: 50})
		if live := b.SizeOf(b.InScope(heap.Live)...); tree.Total != total || tree.NotStrong != live-total {
			t.Fatalf("%d and %d bytes, want %d and %d", tree.Total, tree.NotStrong, total, live-total)
		}
		check(tree.Holders, total)
	})
}

func TestAHolderIsNamedForItsStrongestRoot(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		names := map[target.Address][2]string{}
		named := func(path, redacted string) target.Address {
			a := b.Bytes(1000)
			names[a] = [2]string{path, redacted}
			return a
		}
		b.Class("app.Base", "data")
		b.Class("app.Derived", "extends app.Base", "data")
		hidden := named("app.Main.ALL[1].super.data", "app.Main.ALL[1].super.data")
		b.Static("app.Main.ALL", b.Array(0, b.New("app.Derived", hidden)))
		global := named("JNI global", "JNI global")
		b.Root(heap.RootJNIGlobal, global, hidden)

		thread := b.Thread("secret")
		b.Set(thread.Object, "target", named(`thread "secret".target`, "a thread.target"))
		passed := named(`thread "secret" in app.Main.outer()`, "a thread in app.Main.outer()")
		thread.Frame("app.Main.inner", passed, global, hidden)
		thread.Frame("app.Main.outer", passed, b.New("app.Base", named(`thread "secret" in app.Main.outer() → app.Base.data`, "a thread in app.Main.outer() → app.Base.data")))
		thread.Root(heap.RootJNILocal, named(`thread "secret", JNI local`, "a thread, JNI local"))

		b.Class("app.Twin")
		loader := b.Loader("secret")
		twin := loader.Class("app.Twin", "static DATA")
		b.Root(heap.RootVM, loader.Object)
		b.Set(heaptest.Mirror(twin), "DATA", named(fmt.Sprintf("(secret@%v) app.Twin.DATA", loader.Object), fmt.Sprintf("(loader@%v) app.Twin.DATA", loader.Object)))

		ix := b.Index(t, heap.Live)
		for a, want := range names {
			h := treeOf(t, ix, about(a), holders.Limits{Depth: 1}).Under
			if got := [2]string{h.Path.String(), h.Path.Redacted().String()}; got != want || h.Conservative != strings.Contains(want[0], "()") {
				t.Errorf("%q, conservative: %t; want %q", got, h.Conservative, want)
			}
			if text, _ := json.Marshal(h.Path.Redacted()); strings.Contains(string(text), "secret") {
				t.Errorf("%s is not redacted", text)
			}
			checkExpr(t, ix, h.Expr, a)
		}
	})
}

func TestAThreadThatPassesThroughAMapTakesNoneOfIt(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Session", "data")
		var pairs []target.Address
		for range 100 {
			pairs = append(pairs, 0, b.New("app.Session", b.Bytes(100)))
		}
		sessions := b.Static("app.Main.SESSIONS", b.HashMap(16, pairs...))
		b.Thread("main").Frame("app.Main.main", pairs[1])
		whole := b.SizeOf(b.In(b.Spread([]target.Address{sessions}, nil, heaptest.UpTo(heap.ByName)))...)

		tree := treeOf(t, b.Index(t, heap.Live), holders.Query{}, holders.Limits{Depth: 2, Width: 1})
		top := tree.Holders[0]
		if top.Expr != "app.Main.SESSIONS" || top.Retained != whole || *top.Entries != 100 || !top.AlsoOnStack || len(tree.Holders) != 1 || tree.LeftOut != 1 {
			t.Fatalf("%+v, want %d bytes", tree, whole)
		}
		each := b.SizeOf(pairs[1], b.At(pairs[1]).Links[0].To)
		if rows := top.Holders; len(rows) != 1 || rows[0].Class != "app.Session" || rows[0].Count != 100 || rows[0].Retained != 100*each {
			t.Errorf("below the map: %+v", rows)
		}
	})
}

func TestTheLinksOfAChainAreOneRow(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Link", "next")
	end := b.Bytes(1 << 16)
	head := end
	for range 200 {
		head = b.New("app.Link", head)
	}
	b.Static("app.Main.HEAD", head)
	rows := treeOf(t, b.Index(t, heap.Live), about(head), holders.Limits{Depth: 5}).Holders
	if len(rows) != 2 || rows[0].Address != end || rows[0].Path.String() != "app.Main.HEAD … .next.next.next" || rows[1].Count != 199 || rows[1].Retained != 199*b.SizeOf(head) {
		t.Errorf("%+v", rows)
	}
}

func TestFootprintEqualsBruteForce(t *testing.T) {
	heaptest.EachRandom(t, 21, func(t *testing.T, b *heaptest.Builder) {
		ix, retained := b.Index(t, heap.Weak), b.Retained()
		for _, a := range b.InScope(heap.Weak) {
			f, err := holders.FootprintIn(t.Context(), ix, about(a), 0)
			if err != nil {
				t.Fatal(err)
			}
			own := retained[a]
			// A class is entered only where it is retained, and so is its loader's data, which goes with the loader.
			reached := b.In(b.Spread([]target.Address{a}, nil, func(l heaptest.Link) bool {
				if to := b.At(l.To); to == nil {
					return slices.Contains(own, b.LinksOf(l.To)[0].To)
				} else if to.Mirrors != nil || l.Kind == heap.EdgeFinal {
					return slices.Contains(own, l.To)
				}
				return l.Strength() == heap.ByName
			}))
			if f.RetainedObjects != int64(len(own)) || f.Retained != b.SizeOf(own...) {
				t.Fatalf("%v has %+v, and retains %v", a, f.Share, own)
			}
			if !slices.ContainsFunc(reached, func(a target.Address) bool { return b.At(a).Class.Name == heap.LoaderClass }) &&
				(f.Objects != int64(len(reached)) || f.Reachable != b.SizeOf(reached...)) {
				t.Fatalf("%v has %+v, and reaches %v", a, f.Share, reached)
			}
		}
	})
}

func TestAFootprintStopsAtWeakReferencesAndClasses(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		own, shared, weak := b.Bytes(100), b.Static("app.Other.SHARED", b.Bytes(1000)), b.New(heaptest.Weak, b.Bytes(10))
		b.Static("app.Big.DATA", b.Bytes(5000))
		holder := b.Static("app.Main.HOLDER", b.Array(own, shared, weak, heaptest.Mirror(b.Named("app.Big"))))
		f, err := holders.FootprintIn(t.Context(), b.Index(t, heap.Weak), about(holder), 1)
		all := holders.Share{Objects: 4, Reachable: b.SizeOf(holder, own, shared, weak), RetainedObjects: 3, Retained: b.SizeOf(holder, own, weak)}
		arrays := holders.ClassShare{Name: "[B", SourceName: "byte[]", Share: holders.Share{Objects: 2, Reachable: b.SizeOf(own, shared), RetainedObjects: 1, Retained: b.SizeOf(own)}}
		if err != nil || f.Share != all || !slices.Equal(f.Classes, []holders.ClassShare{arrays}) || f.LeftOut != 2 {
			t.Errorf("%+v, %v; want %+v and %+v", f, err, all, arrays)
		}
	})
}
