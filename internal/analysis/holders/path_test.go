package holders_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func pathsTo(t *testing.T, ix *heap.Index, typed string, top int) holders.Paths {
	t.Helper()
	subject, err := holders.ParseSubject(typed)
	if err != nil {
		t.Fatal(err)
	}
	paths, err := holders.PathsIn(t.Context(), ix, subject, holders.Query{}, top)
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// reachability has the words of the JSON.
var reachability = [...]holders.Reachability{
	heap.ByName: "strong", heap.ByJVM: "strong", heap.ByStack: "strong", heap.BySoft: "soft", heap.ByFinalizer: "finalizer", heap.ByWeak: "weak",
}

// tiers returns, for each strength, what nothing stronger holds, by its distance from the roots and references of that strength.
func tiers(b *heaptest.Builder) (all [len(reachability)]heaptest.Set) {
	var stronger heaptest.Set
	for strength := range heap.ByWeak + 1 {
		from := b.RootsOf(strength)
		for _, a := range b.In(stronger) {
			for _, l := range b.At(a).Links {
				if l.Strength() == strength {
					from = append(from, l.To)
				}
			}
		}
		if strength == heap.ByName {
			// A static field is as near as a Thread object.
			for _, mirror := range slices.Clone(from) {
				for _, l := range b.At(mirror).Links {
					if b.At(mirror).Mirrors != nil {
						from = append(from, l.To)
					}
				}
			}
		}
		all[strength], stronger = b.Spread(from, stronger, heaptest.UpTo(strength)), b.Held(strength, nil)
	}
	return all
}

func TestAPathIsTheShortestOfTheStrongest(t *testing.T) {
	heaptest.EachRandom(t, 45, func(t *testing.T, b *heaptest.Builder) {
		ix, tiers := b.Index(t, heap.Weak), tiers(b)
		for _, o := range b.Objects {
			path := pathsTo(t, ix, o.Address.String(), 0)
			checkExpr(t, ix, path.Expr, o.Address)
			strength := slices.IndexFunc(tiers[:], func(s heaptest.Set) bool { return s.Has(o.Address) })
			if strength < 0 {
				if path.Reachability != "none" || len(path.Steps) > 0 {
					t.Fatalf("garbage has %+v", path)
				}
				continue
			}
			length := 0
			for i, step := range path.Steps {
				if tiers[strength].Has(step.Address) {
					length++
				}
				if i == 0 {
					continue
				}
				before := path.Steps[i-1]
				if before.Class == "java.util.HashMap" && step.Via[0] == '[' {
					// A key stands for the table and the nodes.
					if checkExpr(t, ix, before.Address.String()+step.Via, step.Address); tiers[strength].Has(step.Address) {
						length += b.Spread([]target.Address{before.Address}, nil, heaptest.UpTo(heap.ByName))[step.Address] - 2
					}
					continue
				}
				links := b.LinksOf(before.Address)
				if last := links[len(links)-1]; step.Via == "<loader data>" {
					if links = b.LinksOf(last.To); tiers[strength].Has(last.To) {
						length++
					}
				}
				if !slices.ContainsFunc(links, func(l heaptest.Link) bool {
					return l.To == step.Address && l.Via == step.Via && int(l.Strength()) <= strength
				}) {
					t.Fatalf("there is no such step as %d of %+v", i, path)
				}
			}
			if want := tiers[strength][o.Address]; path.Reachability != reachability[strength] || length != want || path.Steps[len(path.Steps)-1].Address != o.Address {
				t.Fatalf("%+v, want %d steps of the strength %d", path, want, strength)
			}
		}
	})
}

func TestMergedPathsAccountForEachInstance(t *testing.T) {
	heaptest.EachRandom(t, 60, func(t *testing.T, b *heaptest.Builder) {
		want, count := map[holders.Reachability]heap.Tally{}, int64(0)
		for strength, tier := range tiers(b) {
			for _, a := range b.In(tier) {
				if tally := want[reachability[strength]]; b.At(a).Class.Name == heaptest.RandomNode {
					want[reachability[strength]], count = heap.Tally{Instances: tally.Instances + 1, Bytes: tally.Bytes + b.SizeOf(a)}, count+1
				}
			}
		}
		paths, got := pathsTo(t, b.Index(t, heap.Weak), heaptest.RandomNode, 0), map[holders.Reachability]heap.Tally{}
		for _, p := range paths.Merged {
			got[p.Reachability] = heap.Tally{Instances: got[p.Reachability].Instances + p.Instances, Bytes: got[p.Reachability].Bytes + p.Bytes}
			if example := b.At(p.Steps[len(p.Steps)-1].Address); example.Class.Name != heaptest.RandomNode {
				t.Errorf("%+v ends in a %s", p, example.Class.Name)
			}
		}
		if fmt.Sprint(got) != fmt.Sprint(want) || paths.Count != count || paths.Unlisted != 0 {
			t.Fatalf("%d instances: %v, want %d: %v", paths.Count, got, count, want)
		}
	})
}

func spell(p holders.Path) string {
	words := []string{fmt.Sprintf("%d %s, %s:", p.Instances, p.Reachability, p.Root)}
	for _, step := range p.Steps {
		words = append(words, strings.Join(append([]string{step.Via}, step.Repeats...), "|"))
	}
	return strings.Join(words, " ")
}

func TestPathsThatDifferInIndexesAndLinksAreMerged(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Item")
		items := func(n int) (made []target.Address) {
			for range n {
				made = append(made, b.New("app.Item"))
			}
			return made
		}
		b.Static("app.Main.LIST", b.ArrayList(10, items(7)...))
		var pairs []target.Address
		for _, item := range items(5) {
			pairs = append(pairs, 0, item)
		}
		b.Static("app.Cache.MAP", b.HashMap(2, pairs...))
		b.Static("app.Soft.ONE", b.New(heaptest.Soft, b.Array(items(3)...)))
		b.Thread("main").Frame("app.Main.main", items(2)...)
		items(4)

		paths := pathsTo(t, b.Index(t, heap.Weak), "Item", 3)
		var got []string
		for _, p := range paths.Merged {
			got = append(got, spell(p))
		}
		want := []string{
			"7 strong, static field app.Main.LIST: app.Main.LIST elementData [*]",
			"5 strong, static field app.Cache.MAP: app.Cache.MAP table [*]|next value",
			"3 soft, static field app.Soft.ONE: app.Soft.ONE referent [*]",
		}
		if !slices.Equal(got, want) || paths.Count != 17 || paths.LeftOut != 1 || paths.Unlisted != 2 {
			t.Errorf("%q; %d instances, %d of them on %d other paths", got, paths.Count, paths.Unlisted, paths.LeftOut)
		}
	})
}

func TestALongPathKeepsItsEnds(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Link", "next")
	const links = 500
	end := b.New("app.Link")
	head := end
	for range links - 1 {
		head = b.New("app.Link", head)
	}
	b.Static("app.Main.HEAD", head)
	steps, skipped := pathsTo(t, b.Index(t, heap.Weak), end.String(), 0).Steps, 0
	for _, step := range steps {
		skipped += step.Skipped
	}
	if len(steps) != 20 || skipped != links-20 || steps[0].Address != head || steps[19].Address != end {
		t.Errorf("%+v", steps)
	}
}
