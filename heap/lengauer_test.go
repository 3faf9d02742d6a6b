package heap

import (
	"context"
	"errors"
	"runtime/debug"
	"testing"

	"pgregory.net/rapid"

	"github.com/jsa-tools/jsa/target"
)

// lists is a graph in which vertex v has the size v+1 units.
type lists [][]Vertex

func (g lists) Len() int { return len(g) }

func (g lists) Expand(v Vertex, successors []Vertex) ([]Vertex, target.Size) {
	return append(successors, g[v]...), target.Size(v+1) * sizeUnit
}

// reached is what the root reaches without passing through one vertex.
func (g lists) reached(without Vertex) map[Vertex]bool {
	seen := map[Vertex]bool{}
	var visit func(Vertex)
	visit = func(v Vertex) {
		if v != without && !seen[v] {
			seen[v] = true
			for _, next := range g[v] {
				visit(next)
			}
		}
	}
	visit(0)
	return seen
}

func TestAVertexRetainsWhatItsRemovalWouldFree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := make(lists, rapid.IntRange(1, 60).Draw(t, "vertices"))
		for v := range g {
			// Most edges lead a little onward, which makes the trees deep.
			for _, step := range rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, 3), rapid.IntRange(0, len(g))), 0, 4).Draw(t, "steps") {
				g[v] = append(g[v], Vertex((v+step)%len(g)))
			}
		}
		tree, err := buildTree(g, 0, Watch(context.Background()))
		all := g.reached(-1)
		if err != nil || len(tree.Vertices) != len(all) {
			t.Fatalf("%v; want %d vertices in %+v", err, len(all), tree)
		}
		for p, v := range tree.Vertices {
			left := g.reached(v)
			var freed target.Size
			for q, u := range tree.Vertices {
				if !left[u] {
					freed += target.Size(u+1) * sizeUnit
				}
				above := Place(q)
				for above > Place(p) {
					above = tree.Parents[above]
				}
				if dominates := above == Place(p); dominates == left[u] {
					t.Fatalf("%d dominates %d: %t, yet without it that is reachable: %t", v, u, dominates, left[u])
				}
			}
			if tree.Retained[p] != freed {
				t.Fatalf("%d retains %d, want %d", v, tree.Retained[p], freed)
			}
		}
	})
}

// heldList is a list of n links, from vertex 1 on, whose n values the root holds too.
type heldList int

func (n heldList) Len() int { return 1 + 2*int(n) }

func (n heldList) Expand(v Vertex, successors []Vertex) ([]Vertex, target.Size) {
	switch last := Vertex(n); {
	case v == 0:
		for value := last + 1; value <= 2*last; value++ {
			successors = append(successors, value)
		}
		successors = append(successors, 1)
	case v < last:
		successors = append(successors, v+last, v+1)
	case v == last:
		successors = append(successors, v+last, 1)
	}
	return successors, sizeUnit
}

// A quadratic method would need days for this, and under -short longer than go test waits.
func TestALongListNeedsNeitherStackNorPatience(t *testing.T) {
	links := target.Size(10_000_000)
	if testing.Short() {
		links /= 10
	}
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	tree, err := buildTree(heldList(links), 0, Watch(context.Background()))
	if err != nil {
		t.Fatal(err)
	}
	if tree.Vertices[1] != 1 || tree.Retained[1] != links*sizeUnit || tree.Retained[0] != (1+2*links)*sizeUnit {
		t.Errorf("vertex %d retains %d and the root %d", tree.Vertices[1], tree.Retained[1], tree.Retained[0])
	}
}

func TestTooManyVerticesOrEdgesAreRefused(t *testing.T) {
	defer func(real int) { maxCount = real }(maxCount)
	maxCount = 3
	for _, g := range []lists{make(lists, 4), {{1, 1, 1}, {0, 0}}} {
		if _, err := buildTree(g, 0, Watch(context.Background())); !errors.Is(err, errTooLarge) {
			t.Errorf("%v: %v", g, err)
		}
	}
}
