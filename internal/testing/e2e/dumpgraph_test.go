package e2e

import (
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

func checkNumbering(t *testing.T, set *heap.Index) {
	numbers, err := set.Numbering()
	if err != nil {
		t.Fatal(err)
	}
	next := int32(0)
	for _, part := range set.Parts(64 << 10) {
		if first := numbers.First(part); first != next {
			t.Fatalf("a part starts at number %d, want %d", first, next)
		}
		for n := range set.Objects(part) {
			if numbers.Of(n.Address) != next || numbers.Object(next).Address != n.Address || numbers.Of(n.Address+1) != -1 {
				t.Fatalf("the object at %v has the number %d, want %d", n.Address, numbers.Of(n.Address), next)
			}
			next++
		}
	}
	if int64(next) != set.Len() {
		t.Errorf("%d objects were numbered, of %d", next, set.Len())
	}
}

func TestDumpedGraphIsConnectedByItsEdges(t *testing.T) {
	t.Parallel()
	collectors := []jvmtest.Collector{jvmtest.G1, jvmtest.GenZGC}
	jvmtest.EachCollector(t, jvmtest.Set{"8", "25", "27"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		jvm, err := attach.Open(t.Context(), startDumped(t, jdk, gc).Target(), attach.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = jvm.Close() }()
		_, err = attach.Analyse(t.Context(), jvm, attach.Want{}, func(set *heap.Index) (bool, error) {
			checkNumbering(t, set)
			checkEdges(t, set)
			return true, nil
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

// checkEdges follows the exported roots and edges, which must lead to all that the trace found.
func checkEdges(t *testing.T, set *heap.Index) {
	var pending []target.Address
	loaders := set.Loaders()
	keep := func(i int) { pending, loaders[i].Holds = append(pending, loaders[i].Holds...), nil }
	for i, loader := range loaders {
		if loader.Permanent {
			keep(i)
		}
	}
	for _, root := range set.Roots() {
		pending = append(pending, root.Address)
	}
	seen, kinds := map[target.Address]bool{}, map[string]heap.EdgeKind{}
	for ; len(pending) > 0; pending = pending[1:] {
		n, _ := set.Object(pending[0])
		if seen[n.Address] {
			continue
		}
		seen[n.Address] = true
		set.Edges(n, func(e heap.Edge) {
			if e.Kind == heap.EdgeLoaderData {
				keep(int(e.Loader))
			} else if to, _ := set.Object(e.To); e.Kind != heap.EdgeWeak && e.Kind != heap.EdgePhantom {
				pending, kinds[to.Class.Name] = append(pending, e.To), e.Kind
			}
		})
	}
	if int64(len(seen)) != set.Len() {
		t.Errorf("the edges lead to %d objects, of %d", len(seen), set.Len())
	}
	for class, want := range map[string]heap.EdgeKind{"Dumped$Soft": heap.EdgeSoft, "Dumped$Sample": heap.EdgeStatic, "Dumped$Leaf": heap.EdgeStrong} {
		if got, found := kinds[class]; !found || got != want {
			t.Errorf("the edge to %s is of the kind %d, want %d", class, got, want)
		}
	}
}
