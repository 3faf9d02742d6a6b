package expr_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func eval(h *heap.Heap, text, loader string) (expr.Result, error) {
	e, err := expr.Parse(text)
	if err != nil {
		return expr.Result{}, err
	}
	return e.Eval(h, loader)
}

func TestEval(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Base", "name", "count:S")
		b.Class("app.Derived", "extends app.Base", "name")
		main := heaptest.Mirror(b.Class("app.Main", "static limit:J", "static ALL", "static Inner", "own"))
		b.SetBits(main, "limit", -1<<40)
		hidden, name, last := b.String("hidden"), b.String("name"), b.Integer(3)
		derived := b.SetBits(b.New("app.Derived", hidden, name), "count", -2)
		b.Static("app.Main.ALL", b.Array(derived, 0, b.LinkedList(0, last), b.Primitives(heap.Char, 'a', 0xffff), b.HashMap(1), b.SetBits(b.LinkedList(), "size", 1)))
		b.Static("app.Main.Inner", name)
		b.Static("app.Maps.M", b.HashMap(4, b.String("a b"), name, b.String("7"), last, b.Integer(3), hidden, b.SetBits(b.New("java.lang.Long"), "value", 3), name, 0, last, derived, 0))
		worker, twin := b.Thread("worker 1").Object, b.Thread("twin").Object
		b.Thread("twin")
		b.Static("app.Main$Inner.hash", 0)
		b.Static("app.Main$Other.VALUE", last)
		b.Static("app.Twin.VALUE", name)
		b.Set(heaptest.Mirror(b.Loader("plugin").Class("app.Twin", "static VALUE")), "VALUE", hidden)

		for _, h := range []*heap.Heap{b.Heap(), b.Graph().Heap} {
			for text, want := range map[string]target.Address{
				"app.Main.ALL[0].name": name, "Main.ALL[0].super.name": hidden, derived.String() + ".name": name, "Main.ALL[1]": 0,
				"Main.ALL[2][0]": 0, "Main.ALL[2][1]": last, "Main.class": main, "Main.Inner": name, "Main.Other.VALUE": last,
				`Maps.M["a b"]`: name, "Maps.M['a b']": name, "Maps.M[a b]": name, "Maps.M[3L]": name, "Maps.M[(Integer) 3]": hidden, "Maps.M[null]": last,
				"Maps.M[@" + derived.String() + "]": 0, `thread "worker 1"`: worker, `thread "twin"@` + twin.String(): twin, "(plugin) Twin.VALUE": hidden,
			} {
				if r, err := eval(h, text, ""); err != nil || r.Object.Address != want || r.Class != nil || r.Primitive.Type != 0 {
					t.Errorf("%s is %+v, %v; want %v", text, r, err, want)
				}
			}
			for text, want := range map[string]int64{"Main.limit": -1 << 40, "Main.ALL[0].count": -2, "Main.ALL[3][1]": 0xffff, "Main.ALL[2][1].value": 3} {
				if r, err := eval(h, text, ""); err != nil || r.Primitive.Int() != want {
					t.Errorf("%s is %+v, %v; want %d", text, r, err, want)
				}
			}
			for loader, want := range map[string]target.Address{"boot": name, "plugin": hidden} {
				if r, err := eval(h, "Twin.VALUE", loader); err != nil || r.Object.Address != want {
					t.Errorf("in %s: %+v, %v; want %v", loader, r, err, want)
				}
			}
			for _, c := range []struct {
				text    string
				kind    error
				message string
			}{
				{"Main.ALL[6]", heap.ErrNoSuch, "only 6 elements"},
				{"Main.ALL[2][2]", heap.ErrNoSuch, "only 2 elements"},
				{"Main.ALL[1].name.x", heap.ErrNoSuch, "Main.ALL[1].name: the value before .name is null"},
				{"Main.limit.x", heap.ErrNoSuch, "a primitive long"},
				{"Main.ALL[0].nane", heap.ErrNoSuch, "name"},
				{"Main.ALL[0].super", heap.ErrNoSuch, "a field must follow"},
				{"Main.ALL.length", heap.ErrNoSuch, "an array has no fields"},
				{"Main.ALL[4][0]", heap.ErrNoSuch, "has no such key"},
				{"Main.ALL[0][0]", heap.ErrNoSuch, "not an array or a known list"},
				{"Main.ALL[-1]", heap.ErrNoSuch, "an index is a number"},
				{"Maps.M[7]", heap.ErrNoSuch, `such as ["a b"], ["7"], [3]`},
				{"Maps.M[3]", heap.ErrAmbiguous, "[(Integer)3] or [(Long)3]"},
				{`thread "worker1"`, heap.ErrNoSuch, `did you mean "worker 1"`},
				{`thread "twin"`, heap.ErrAmbiguous, `thread "twin"@` + twin.String()},
				{"Main.own", heap.ErrNoSuch, "not static"},
				{(derived + 8).String(), heap.ErrNoSuch, "8 bytes into the app.Derived"},
				{"Main.ALL[5][0]", heap.ErrUnsettled, "is being changed"},
				{"Twin.VALUE", heap.ErrAmbiguous, "2 loaders"},
			} {
				if _, err := eval(h, c.text, ""); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.message) {
					t.Errorf("%s: %v; want %q", c.text, err, c.message)
				}
			}
		}
	})
}
