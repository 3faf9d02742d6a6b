package census_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func TestHistogramEqualsBruteForce(t *testing.T) {
	heaptest.EachRandom(t, 60, func(t *testing.T, b *heaptest.Builder) {
		for scope := range heap.All + 1 {
			objects, byClass := b.InScope(scope), map[*heap.Class][]target.Address{}
			for _, a := range objects {
				byClass[b.At(a).Class] = append(byClass[b.At(a).Class], a)
			}
			var want []census.Row
			for class, its := range byClass {
				want = append(want, census.Row{Name: class.Name, Instances: int64(len(its)), Bytes: b.SizeOf(its...)})
			}
			slices.SortFunc(want, func(a, b census.Row) int {
				return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name), cmp.Compare(b.Instances, a.Instances))
			})
			h, err := census.In(t.Context(), b.Index(t, scope)).Histogram()
			if err != nil || !slices.Equal(h.Classes, want) || h.TotalInstances != int64(len(objects)) || h.TotalBytes != b.SizeOf(objects...) || h.Live != (scope != heap.All) {
				t.Fatalf("scope %d: %+v, %v; want %+v", scope, h, err, want)
			}
		}
	})
}

func TestInstancesOfAClassAndOfItsSubtypes(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Shape", "interface")
		b.Class("app.Figure", "abstract", "implements app.Shape")
		b.Class("app.Box", "extends app.Figure")
		b.Class("app.Cube", "extends app.Box", "depth:J")
		b.Class("app.Dot", "implements app.Shape")
		box, cube, dot, cube2 := b.New("app.Box"), b.New("app.Cube"), b.New("app.Dot"), b.New("app.Cube")
		b.New("app.Box")
		other := b.Instance(b.Loader("plugin").Class("app.Box"))
		b.Root(heap.RootJNIGlobal, box, cube, dot, cube2, other)
		objects := census.In(t.Context(), b.Index(t, heap.Live))

		for _, c := range []struct {
			class, loader string
			limit         int
			want          []target.Address
			subtypes      string
		}{
			{"Box", "", 0, []target.Address{box, other}, "false 2: app.Cube"},
			{"Box", "plugin", 0, []target.Address{other}, "false 0:"},
			{"Figure", "", 0, []target.Address{box, cube, cube2}, "true 3: app.Cube app.Box"},
			{"Shape", "", 0, []target.Address{box, cube, dot, cube2}, "true 4: app.Cube app.Box app.Dot"},
			{"Shape", "", 2, []target.Address{box, cube, dot, cube2}, "true 4: app.Cube app.Box"},
		} {
			name, _ := classname.Parse(c.class)
			found, err := objects.Instances(t.Context(), census.Query{Class: name, Loader: c.loader, Limit: c.limit})
			var got []target.Address
			for _, instance := range found.Instances {
				got = append(got, instance.Address)
			}
			subtypes := fmt.Sprintf("%t %d:", found.Included, found.SubtypeInstances)
			for _, row := range found.Classes {
				subtypes += " " + row.Name
			}
			if err != nil || !slices.Equal(got, c.want[:cmp.Or(c.limit, len(c.want))]) || found.Count != int64(len(c.want)) || found.Bytes != b.SizeOf(c.want...) || subtypes != c.subtypes {
				t.Errorf("%+v: %+v, %v", c, found, err)
			}
		}
	})
}
