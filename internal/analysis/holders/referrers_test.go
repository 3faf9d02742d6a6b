package holders_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func referrersOf(t *testing.T, ix *heap.Index, a target.Address, limits holders.ReferrerLimits) holders.Referrers {
	t.Helper()
	result, err := holders.ReferrersIn(t.Context(), ix, about(a), limits)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// pointer is how one object refers to another, however often.
type pointer struct {
	Holder                     target.Address
	Kind, Strength, Class, Via string
}

// pointersTo goes by the builder's records. It counts references, and has the first index in each array.
func pointersTo(b *heaptest.Builder, among []target.Address, to target.Address) (pointers map[pointer]string, references int64) {
	strengths := map[heap.EdgeKind]string{heap.EdgeSoft: "soft", heap.EdgeWeak: "weak", heap.EdgePhantom: "phantom", heap.EdgeFinal: "final"}
	pointers = map[pointer]string{}
	for _, a := range among {
		o := b.At(a)
		for _, l := range slices.Backward(append(slices.Clone(o.Links), heaptest.Link{To: heaptest.Mirror(o.Class), Kind: heap.EdgeClass, Via: "<class>"})) {
			if l.To != to {
				continue
			}
			p, index := pointer{a, "field", "strong", o.Class.Name, l.Via}, ""
			switch own, _ := o.Class.Field(l.Via); {
			case l.Kind == heap.EdgeClass:
				p.Kind = "instance"
			case l.Kind == heap.EdgeStatic:
				p.Kind, p.Class = "static", o.Mirrors.Name
			case o.Class.IsArray():
				p.Kind, p.Via, index = "element", "[*]", l.Via
			case l.Kind != heap.EdgeStrong:
				p.Strength = strengths[l.Kind]
			case own.Offset != l.Offset:
				p.Via = "super." + l.Via
			}
			pointers[p] = index
			references++
		}
	}
	return pointers, references
}

func TestReferrersEqualBruteForce(t *testing.T) {
	heaptest.EachRandom(t, 30, func(t *testing.T, b *heaptest.Builder) {
		ix, reachable := b.Index(t, heap.Weak), b.InScope(heap.Weak)
		for _, o := range b.Objects {
			result := referrersOf(t, ix, o.Address, holders.ReferrerLimits{})
			if result.Reachable != slices.Contains(reachable, o.Address) || result.Reachable != (result.References > 0) {
				t.Fatalf("%v has %+v", o.Address, result)
			}
			got, references, rooted := map[pointer]string{}, result.References, false
			for _, r := range result.Referrers {
				if r.Kind == "root" || r.Kind == "loader_data" {
					references, rooted = references-r.References, rooted || r.Class == ""
					continue
				}
				if int(r.Objects) != len(r.Examples) {
					t.Fatalf("not all objects are listed in %+v", r)
				}
				for _, e := range r.Examples {
					index := ""
					if e.Index != nil {
						index = fmt.Sprintf("[%d]", *e.Index)
						checkExpr(t, ix, e.Address.String()+index, o.Address)
					} else if r.Kind == "field" {
						checkExpr(t, ix, e.Address.String()+"."+r.Via, o.Address)
					}
					got[pointer{e.Address, string(r.Kind), string(r.Strength), r.Class, r.Via}] = index
				}
			}
			want, wantReferences := pointersTo(b, reachable, o.Address)
			if diff := cmp.Diff(want, got); diff != "" || references != wantReferences {
				t.Fatalf("%v has %d references from objects, want %d:\n%s", o.Address, references, wantReferences, diff)
			}
			isRoot := false
			for strength := range heap.ByWeak + 1 {
				isRoot = isRoot || slices.Contains(b.RootsOf(strength), o.Address)
			}
			if rooted != isRoot {
				t.Fatalf("whether %v is a root is %v, but it has %+v", o.Address, isRoot, result)
			}
		}
	})
}

func TestReferrersOutsideTheHeapHaveNames(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		object, worker, idle, plugin := b.Bytes(1), b.Thread("worker"), b.Loader("idle"), b.Loader("plugin")
		worker.Frame("app.Main.run", object, object)
		worker.Root(heap.RootJNILocal, object)
		b.Root(heap.RootJNIGlobal, object)
		b.Root(heap.RootWeak, object)
		idle.Constant(object)
		plugin.Constant(object)
		b.Static("app.Main.A", object)
		namesake := heaptest.Mirror(plugin.Class("app.Main", "static A"))
		b.Set(namesake, "A", object)

		var got []string
		for _, r := range referrersOf(t, b.Index(t, heap.Weak), object, holders.ReferrerLimits{}).Referrers {
			got = append(got, strings.Join(strings.Fields(fmt.Sprintln(r.References, r.Kind, r.Strength, r.Class, r.Loader, r.Via, r.Root, r.Conservative, r.Examples)), " "))
		}
		want := []string{
			fmt.Sprintf("2 loader_data strong java.lang.ClassLoader <loader data> false [{%v <nil>} {%v <nil>}]", idle.Object, plugin.Object),
			fmt.Sprintf("1 static strong app.Main bootstrap app.Main.A false [{%v <nil>}]", namesake-target.Address(b.SizeOf(namesake))),
			fmt.Sprintf("1 static strong app.Main plugin@%v app.Main.A false [{%v <nil>}]", plugin.Object, namesake),
			"1 root strong JNI global false []",
			"1 root weak a weak table of the JVM false []",
			fmt.Sprintf(`1 root strong thread "worker" in app.Main.run() true [{%v <nil>}]`, worker.Object),
			fmt.Sprintf(`1 root strong thread "worker", JNI local false [{%v <nil>}]`, worker.Object),
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestManyReferrersTakeNoMemoryAndAnyNumberOfCores(t *testing.T) {
	const nodes = 300_000
	b := heaptest.New(heaptest.Plain)
	object, class := b.Bytes(1), b.Class("app.Node", "shared", "next")
	var head target.Address
	var first []holders.Example
	for i := range nodes {
		if head = b.Instance(class, object, head); i < 2 {
			first = append(first, holders.Example{Address: head})
		}
	}
	array := b.Static("app.Main.ALL", b.Array(head, object, object))
	b.Static("app.Other.ONE", object)
	want := holders.Referrers{Address: object, Class: "[B", SourceClass: "byte[]", Reachable: true, References: nodes + 3, LeftOut: 1, Referrers: []holders.Referrer{
		{Kind: "field", Strength: "strong", Class: "app.Node", SourceClass: "app.Node", Via: "shared", References: nodes, Objects: nodes, Examples: first},
		{
			Kind: "element", Strength: "strong", Class: "[Ljava.lang.Object;", SourceClass: "java.lang.Object[]", Via: "[*]",
			References: 2, Objects: 1, Examples: []holders.Example{{Address: array, Index: new(1)}},
		},
	}}
	ix := b.Index(t, heap.Weak)
	defer heap.SetCores(heap.Cores())
	for _, cores := range []int{1, 2, 7} {
		heap.SetCores(cores)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := referrersOf(t, ix, object, holders.ReferrerLimits{Top: 2, Examples: 2})
		runtime.ReadMemStats(&after)
		if diff, taken := cmp.Diff(want, got), after.TotalAlloc-before.TotalAlloc; diff != "" || taken > nodes {
			t.Errorf("%d cores took %d bytes:\n%s", cores, taken, diff)
		}
	}
}

func TestALongArrayIsOneReferrer(t *testing.T) {
	const length, first = 900_000, 300_000
	b := heaptest.New(heaptest.Plain)
	object, elements := b.Bytes(1), make([]target.Address, length)
	elements[first], elements[first+1], elements[length-1] = object, object, object
	long, short, other := b.Array(elements...), b.Array(object), b.Array(elements[1:]...)
	b.Static("app.Main.ALL", b.Array(long, short, other))
	ix := b.Index(t, heap.Weak)
	defer heap.SetCores(heap.Cores())
	for _, cores := range []int{1, 7} {
		heap.SetCores(cores)
		want := []holders.Referrer{{
			Kind: "element", Strength: "strong", Class: "[Ljava.lang.Object;", SourceClass: "java.lang.Object[]", Via: "[*]", References: 7, Objects: 3,
			Examples: []holders.Example{{Address: long, Index: new(first)}, {Address: short, Index: new(0)}, {Address: other, Index: new(first - 1)}},
		}}
		if diff := cmp.Diff(want, referrersOf(t, ix, object, holders.ReferrerLimits{}).Referrers); diff != "" {
			t.Errorf("%d cores:\n%s", cores, diff)
		}
		if r := referrersOf(t, ix, heaptest.Mirror(b.At(long).Class), holders.ReferrerLimits{}).Referrers[0]; r.Kind != "instance" || r.References != 4 || r.Objects != 4 {
			t.Errorf("%d cores find for the class of 4 arrays %+v", cores, r)
		}
	}
}
