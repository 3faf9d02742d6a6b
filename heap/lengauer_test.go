package heap

import (
	"context"
	"runtime/debug"
	"testing"

	"pgregory.net/rapid"
)

// reached is what junction 0 reaches without passing through one.
func (t *exitTable) reached(without junction) map[junction]bool {
	seen := map[junction]bool{}
	var visit func(junction)
	visit = func(j junction) {
		if j != without && !seen[j] {
			seen[j] = true
			for _, e := range t.of(j) {
				if !e.idle {
					visit(e.to)
				}
			}
		}
	}
	visit(0)
	return seen
}

func TestAJunctionDominatesWhatItsRemovalWouldFree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 60).Draw(t, "junctions")
		g := &exitTable{starts: []int32{0}, ofGroups: make([][]exit, n)}
		for j := range n {
			// Most edges lead a little onward, which makes the trees deep.
			for _, step := range rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, 3), rapid.IntRange(0, n)), 0, 4).Draw(t, "steps") {
				g.ofGroups[j] = append(g.ofGroups[j], exit{to: junction((j + step) % n), idle: step%7 == 6})
			}
		}
		tree, err := buildTree(g, 0, &tables{}, Watch(context.Background()))
		if all := g.reached(-1); err != nil || len(tree.junctions) != len(all) {
			t.Fatalf("%v; want %d junctions in %+v", err, len(all), tree)
		}
		for p, j := range tree.junctions {
			left := g.reached(j)
			for q, other := range tree.junctions {
				above := place(q)
				for above > place(p) {
					above = tree.parents[above]
				}
				if dominates := above == place(p); dominates == left[other] {
					t.Fatalf("%d dominates %d: %t, yet without it that is reachable: %t", j, other, dominates, left[other])
				}
			}
		}
	})
}

// A quadratic method would need longer for this than go test waits.
func TestALongListOfJunctionsNeedsNeitherStackNorPatience(t *testing.T) {
	const links = 1_000_000
	// The list starts at 1 and is a ring. The root holds its values too.
	g := &exitTable{starts: []int32{0}, ofGroups: make([][]exit, 1+2*links)}
	g.ofGroups[0] = []exit{{to: 1}}
	for j := junction(1); j <= links; j++ {
		g.ofGroups[0], g.ofGroups[j] = append(g.ofGroups[0], exit{to: j + links}), []exit{{to: j%links + 1}, {to: j + links}}
	}
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	tree, err := buildTree(g, 0, &tables{}, Watch(context.Background()))
	if err != nil || len(tree.junctions) != len(g.ofGroups) {
		t.Fatalf("%d junctions, %v", len(tree.junctions), err)
	}
	for p, j := range tree.junctions[1:] {
		if got := tree.junctions[tree.parents[p+1]]; j <= links && got != j-1 || j > links && got != 0 {
			t.Fatalf("%d is dominated by %d", j, got)
		}
	}
}
