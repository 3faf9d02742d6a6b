package holders_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

// addOddNames hangs nested maps from a static field, threads and a class with a namesake, all with names that are hard to type.
func addOddNames(b *heaptest.Builder, r *rand.Rand) {
	pieces := []string{"secret", `"`, `\`, "]", "'", "\n", "\x1b", "\u202e", "😀", " ", "1", "@0x10", ")", " at 0x10", `\u0041`, "\ufffd", strings.Repeat("long", 30)}
	text := func() (s string) {
		for range r.IntN(3) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	var value func(depth int) target.Address
	value = func(depth int) target.Address {
		if depth == 0 {
			return b.Bytes(1)
		}
		var pairs []target.Address
		for range 1 + r.IntN(4) {
			n := r.IntN(3) - 1
			key := []target.Address{0, b.String(text()), b.String(text()), b.String(fmt.Sprint(n)), b.Integer(int32(n)), b.SetBits(b.New("java.lang.Long"), "value", int64(n)), value(0)}
			pairs = append(pairs, key[r.IntN(len(key))], value(r.IntN(depth)))
		}
		return []target.Address{b.HashMap(2, pairs...), b.ConcurrentHashMap(2, pairs...), b.TreeMap(pairs...)}[r.IntN(3)]
	}
	b.Static("app.Maps.ALL", value(3))
	for _, name := range []string{"secret", "secret", text(), text()} {
		b.Set(b.Thread(name).Object, "target", value(2))
		loader := b.Loader(name)
		b.Root(heap.RootVM, loader.Object)
		b.Set(heaptest.Mirror(loader.Class("app.Maps", "static ALL")), "ALL", value(2))
	}
}

func TestEveryNameLeadsBack(t *testing.T) {
	var seed uint64
	forms := map[string]int{`["`: 0, "[null]": 0, "[-1]": 0, "[(Long)": 0, `"@0x`: 0, `) app.Maps.ALL[`: 0, "(bootstrap) ": 0}
	heaptest.EachRandom(t, 15, func(t *testing.T, b *heaptest.Builder) {
		seed++
		addOddNames(b, rand.New(rand.NewPCG(seed, 0)))
		ix := b.Index(t, heap.Live)
		for a := range b.Retained() {
			name := treeOf(t, ix, about(a), holders.Limits{Depth: 1}).Under.Name
			path := name.Path.String()
			for _, n := range []holders.Name{name, name.WithoutValues(), name.Redacted()} {
				checkExpr(t, ix, n.Expr, a)
				checkExpr(t, ix, n.Path.String()+" at "+a.String(), a)
				if len(n.Path.Steps) != len(name.Path.Steps) {
					t.Fatalf("%q and %q differ in their number of steps", n.Path.Steps, name.Path.Steps)
				}
			}
			steps := strings.Join(name.Path.Steps, "")
			if inWords := strings.ContainsAny(name.Path.Redacted().String(), "<→") || name.Path.Owner == "" && !strings.Contains(steps, ".") ||
				name.Conservative || strings.HasPrefix(steps, ", ") || strings.Contains(steps, "[].class"); !inWords && name.Expr != path {
				t.Fatalf("%s is no expression", path)
			}
			if strings.ContainsFunc(steps, unicode.IsControl) {
				t.Fatalf("%q has a control character", steps)
			}
			if plain := name.WithoutValues(); strings.ContainsAny(strings.Join(plain.Path.Steps, "")+name.Path.HideKeys(steps), `"-`) || strings.Contains(plain.Expr, `["secret`) {
				t.Fatalf("%+v has a key", plain)
			}
			if redacted := name.Redacted(); strings.Contains(redacted.Path.String()+redacted.Expr, "secret") {
				t.Fatalf("%+v is not redacted", redacted)
			}
			for form := range forms {
				forms[form] += strings.Count(name.Expr, form)
			}
		}
	})
	for form, n := range forms {
		if n == 0 {
			t.Errorf("no expression has %s", form)
		}
	}
}

func TestAnEntryIsNamedByAKeyThatTellsIt(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		var pairs []target.Address
		want := map[target.Address]string{}
		put := func(key target.Address, step string) {
			pairs = append(pairs, key, b.Bytes(1))
			want[pairs[len(pairs)-1]] = "app.Main.MAP" + step
		}
		put(b.String(strings.Repeat("x", 101)), ".table[0].value")
		put(b.String("same"), ".table[1].value")
		put(b.String("same"), ".table[2].value")
		put(b.Bytes(1), ".table[3].value")
		put(b.String("a\"\t\x00"), `["a\"\t\u0000"]`)
		put(b.String("1"), `["1"]`)
		put(b.Integer(1), "[1]")
		put(0, "[null]")
		b.Static("app.Main.MAP", b.HashMap(8, pairs...))
		ix := b.Index(t, heap.Weak)
		for a, path := range want {
			if got := pathsTo(t, ix, a.String(), 0).Expr; got != path {
				t.Errorf("%s, want %s", got, path)
			}
		}
		if got := pathsTo(t, ix, `Main.MAP["1"]`, 0).Steps; len(got) != 2 || got[1].Via != `["1"]` {
			t.Errorf("%+v", got)
		}
	})
}

func mergedPaths(t *testing.T, b *heaptest.Builder, class string) (words []string, _ []holders.Path) {
	paths := pathsTo(t, b.Index(t, heap.Weak), class, 0).Merged
	for _, p := range paths {
		words = append(words, spell(p))
	}
	return words, paths
}

func TestThePathsOfAPoolAreMerged(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		const worker = "java.util.concurrent.ThreadPoolExecutor$Worker"
		b.Class("app.Item")
		b.Class(worker, "this$0", "firstTask")
		var last heaptest.Thread
		for i := range 9 {
			last = b.Thread(fmt.Sprint("http-8080-exec-", i))
			if b.Set(last.Object, "target", b.Array(b.Bytes(1))); i < 6 {
				b.Set(last.Object, "target", b.Array(b.New("app.Item")))
			}
			if i < 4 {
				last.Frame("app.Main.run", b.New("app.Item"))
			}
		}
		b.Set(last.Object, "target", b.Array(b.Array(b.New("app.Item"))))
		executor := b.Bytes(1)
		for _, name := range []string{"bravo", "alpha", "GET /cart"} {
			b.Set(b.Thread(name).Object, "target", b.New(worker, executor, b.New("app.Item")))
		}
		b.Set(b.Thread("main").Object, "target", b.Array(b.New("app.Item"), b.New("app.Item")))

		got, paths := mergedPaths(t, b, "Item")
		want := []string{
			`6 strong, 6 threads "http-8080-exec-*":  target [*]`,
			`4 strong, 4 threads "http-8080-exec-*" in app.Main.run(): `,
			`3 strong, 3 threads such as "GET /cart":  target firstTask`,
			`2 strong, thread "main":  target [*]`,
			`1 strong, thread "http-8080-exec-8":  target [*] [*]`,
		}
		if !slices.Equal(got, want) || paths[0].Threads != 6 || paths[4].Steps[0].Address != last.Object {
			t.Errorf("%q\n%+v", got, paths)
		}
	})
}

func TestThePathsThroughCopiesOfAClassAreMerged(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Item")
		var leaked []target.Address
		for i := range 5 {
			// Later versions have their fields in other places.
			fields := []string{"item", "other", "static ITEM"}
			if i >= 2 {
				fields = []string{"added", "item", "static ADDED", "static ITEM"}
			}
			class := b.Loader("app").Class(fmt.Sprint("app.Script", i), fields...)
			leaked = append(leaked, b.Instance(class))
			b.Set(leaked[i], "item", b.New("app.Item"))
			if i > 0 {
				b.Set(heaptest.Mirror(class), "ITEM", b.New("app.Item"))
			}
			if i > 2 {
				b.Set(leaked[i], "added", b.New("app.Item"))
			}
		}
		library := b.Loader("library")
		for _, name := range []string{"lib.Tuple1", "lib.Tuple2"} {
			leaked = append(leaked, b.Instance(library.Class(name, "first"), b.New("app.Item")))
		}
		b.Static("app.Main.LEAK", b.Array(leaked...))

		const from = " strong, static field app.Main.LEAK: app.Main.LEAK [*] "
		want := []string{"5" + from + "item", "4" + from + "<class> app.Script1.ITEM", "2" + from + "added", "1" + from + "first", "1" + from + "first"}
		if got, _ := mergedPaths(t, b, "Item"); !slices.Equal(got, want) {
			t.Errorf("%q", got)
		}
	})
}
