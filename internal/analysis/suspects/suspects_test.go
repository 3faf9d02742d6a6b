package suspects_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

// So many items of this size are a leak.
const leak, itemSize = 200, 50_000

type builder struct{ *heaptest.Builder }

func newHeap() builder {
	b := builder{heaptest.New(heaptest.Compressed)}
	b.Class("app.Item", "data", "next")
	b.Class("app.Service", "items")
	b.Class("java.util.AbstractMap")
	b.Class("java.util.AbstractCollection")
	b.Class("java.util.ArrayList", "extends java.util.AbstractCollection", "elementData", "size:I")
	b.Class("java.util.LinkedList", "extends java.util.AbstractCollection", "first", "last", "size:I")
	b.Class("java.util.HashMap", "extends java.util.AbstractMap", "table", "size:I")
	return b
}

func times(n int, build func(i int) target.Address) (all []target.Address) {
	for i := range n {
		all = append(all, build(i))
	}
	return all
}

func (b builder) items(n int) []target.Address {
	return times(n, func(int) target.Address { return b.New("app.Item", b.Bytes(itemSize)) })
}

func (b builder) list(elements []target.Address) target.Address {
	return b.ArrayList(len(elements), elements...)
}

func (b builder) mapOf(values []target.Address) target.Address {
	var pairs []target.Address
	for i, value := range values {
		pairs = append(pairs, b.Integer(int32(i)), value)
	}
	return b.HashMap(16, pairs...)
}

// cache has the shape of a library's: a facade, segments and entries.
func (b builder) cache(limit int64) {
	b.Class("lib.Cache", "extends java.util.AbstractMap", "segments", "maxWeight:J")
	b.Class("lib.Cache$Facade", "cache")
	b.Class("lib.Cache$Segment", "table")
	b.Class("lib.Cache$StrongEntry", "value")
	segments := times(20, func(int) target.Address {
		return b.New("lib.Cache$Segment", b.Array(times(leak/20, func(int) target.Address { return b.New("lib.Cache$StrongEntry", b.items(1)[0]) })...))
	})
	b.Static("app.Main.CACHE", b.New("lib.Cache$Facade", b.SetBits(b.New("lib.Cache", b.Array(segments...)), "maxWeight", limit)))
}

// plugins makes loaders that each define a class, and pins them by its objects.
func (b builder) plugins(n int, name func(i int) string) {
	b.Static("app.Main.LISTENERS", b.list(times(n, func(i int) target.Address { return b.Instance(b.Loader("plugin").Class(name(i))) })))
}

func (b builder) threads(n int, format string) {
	for i := range n {
		b.Thread(fmt.Sprintf(format, i))
	}
}

func (b builder) finalizable(queued bool) {
	b.Static("app.Main.REFERENCES", b.Array(times(leak, func(int) target.Address {
		reference := b.New(heaptest.Final, b.items(1)[0])
		if queued {
			b.Set(reference, "next", reference)
		}
		return reference
	})...))
}

func brief(list []suspects.Suspect) string {
	var lines []string
	for _, s := range list {
		line := fmt.Sprintln(s.Kind, s.Field+s.Method+s.Pool, s.Count, s.Class, s.Excuse)
		if s.Growth != nil {
			line += fmt.Sprintf("%+d", s.MoreCount)
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "; ")
}

func judge(t *testing.T, b *heaptest.Builder, options suspects.Options) suspects.Result {
	t.Helper()
	r, err := suspects.Of(t.Context(), b.Index(t, heap.Live), options)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

var cases = []struct {
	name              string
	build             func(b builder)
	suspects, excused string
}{
	{"a map in a field", func(b builder) { b.Static("app.Main.SERVICE", b.New("app.Service", b.mapOf(b.items(leak)))) },
		"collection app.Service.items 200 app.Item", ""},
	{"a linked list", func(b builder) { b.Static("app.Main.LOG", b.LinkedList(b.items(leak)...)) }, "collection app.Main.LOG 200 app.Item", ""},
	{"a small map", func(b builder) { b.Static("app.Main.MAP", b.mapOf(b.items(leak/2))) }, "", ""},
	{"one field of a few objects", func(b builder) {
		b.Static("app.Main.ALL", b.list(times(4, func(int) target.Address { return b.New("app.Service", b.list(b.items(leak/4))) })))
	}, "collection app.Service.items 200 app.Item", ""},
	{"one swollen element", func(b builder) {
		b.Static("app.Main.ALL", b.mapOf(append(b.items(30), b.New("app.Service", b.list(b.items(leak))))))
	}, "collection app.Service.items 200 app.Item", ""},
	{"two leaks", func(b builder) {
		b.Static("app.A.LIST", b.list(b.items(leak)))
		b.Static("app.B.LIST", b.list(b.items(5*leak)))
	}, "collection app.B.LIST 1000 app.Item; collection app.A.LIST 200 app.Item", ""},
	{"a large heap with no one great holder", func(b builder) {
		for i := range 12 {
			class := b.Class(fmt.Sprint("app.Row", i), "data")
			b.Static(fmt.Sprintf("app.Table%d.ROWS", i), b.list(times(leak, func(int) target.Address { return b.Instance(class, b.Bytes(itemSize)) })))
		}
	}, "", ""},
	{"several large piles", func(b builder) {
		for i := range 6 {
			class := b.Class(fmt.Sprint("app.Row", i), "data")
			b.Static(fmt.Sprintf("app.T%d.ROWS", i), b.list(times(leak+6-i, func(int) target.Address { return b.Instance(class, b.Bytes(itemSize)) })))
		}
	}, "", "collection app.T0.ROWS 206 app.Row0 several; collection app.T1.ROWS 205 app.Row1 several; collection app.T2.ROWS 204 app.Row2 several; " +
		"collection app.T3.ROWS 203 app.Row3 several; collection app.T4.ROWS 202 app.Row4 several; collection app.T5.ROWS 201 app.Row5 several"},
	{"one class under many holders", func(b builder) {
		for i := range 10 {
			b.Static(fmt.Sprintf("app.Table%d.ROWS", i), b.list(b.items(leak/10+10-i)))
		}
	}, "instances app.Table0.ROWS 255 app.Item", ""},
	{"a chain", func(b builder) {
		items := b.items(leak)
		for i, item := range items[1:] {
			b.Set(items[i], "next", item)
		}
		b.Static("app.Main.FIRST", items[0])
	}, "instances app.Main.FIRST 200 app.Item", ""},
	{"threads that have ended", func(b builder) {
		b.Static("app.Main.JOBS", b.list(times(leak, func(int) target.Address { return b.New(heap.ThreadClass, 0, b.Bytes(itemSize)) })))
	}, "collection app.Main.JOBS 200 java.lang.Thread", ""},
	{"objects in two collections", func(b builder) {
		items := b.items(leak)
		b.Static("app.A.LIST", b.list(items))
		b.Static("app.B.MAP", b.mapOf(items))
	}, "instances app.A.LIST 200 app.Item", ""},
	{"a cache with no bound", func(b builder) { b.cache(-1) }, "collection app.Main.CACHE 200 app.Item", ""},
	{"a cache far from its bound", func(b builder) { b.cache(1_000_000) }, "collection app.Main.CACHE 200 app.Item", ""},
	{"a cache at its bound", func(b builder) { b.cache(leak) }, "", "collection app.Main.CACHE 200 app.Item bounded"},
	{"one buffer", func(b builder) { b.Static("app.Main.BUFFER", b.Bytes(leak*itemSize)) }, "", "instances app.Main.BUFFER 1 byte[] arrays"},
	{"the buffers of workers", func(b builder) {
		b.threads(leak, "exec-%d")
		b.Static("app.Main.PROCESSORS", b.list(b.items(leak)))
	}, "", "collection app.Main.PROCESSORS 200 app.Item per_thread"},
	{"what is softly held", func(b builder) { b.Static("app.Main.SOFT", b.New(heaptest.Soft, b.list(b.items(leak)))) }, "", ""},
	{"a ThreadLocal", func(b builder) {
		const localMap = "java.lang.ThreadLocal$ThreadLocalMap"
		b.Class(localMap, "table")
		b.Class(localMap+"$Entry", "extends "+heaptest.Weak, "value")
		b.Class("java.lang.ThreadLocal")
		leaky, other := b.Static("app.Audit.TRAIL", b.New("java.lang.ThreadLocal")), b.Static("app.Other.LOCAL", b.New("java.lang.ThreadLocal"))
		for i := range 20 {
			table := b.Array(b.New(localMap+"$Entry", other, 0, 0, b.list(b.items(1))), b.New(localMap+"$Entry", leaky, 0, 0, b.list(b.items(leak/20))))
			b.Set(b.Thread(fmt.Sprint("exec-", i)).Object, "target", b.New(localMap, table))
		}
	}, "thread_local app.Audit.TRAIL 200 app.Item", ""},
	{"a frame", func(b builder) { b.Thread("main").Frame("app.Export.run", b.list(b.items(leak))) }, "frame app.Export.run 200 app.Item", ""},
	{"a frame that reads a static", func(b builder) {
		b.Thread("main").Frame("app.Export.run", b.Static("app.Main.LIST", b.list(b.items(leak))))
	},
		"collection app.Main.LIST 200 app.Item", ""},
	{"copies of a loader", func(b builder) { b.plugins(10, func(int) string { return "plugin.Listener" }) },
		"loader app.Main.LISTENERS 10 java.lang.ClassLoader", ""},
	{"a few copies", func(b builder) { b.plugins(3, func(int) string { return "plugin.Listener" }) }, "", ""},
	{"different plugins", func(b builder) { b.plugins(20, func(i int) string { return fmt.Sprintf("%c.Listener", 'a'+i) }) }, "", ""},
	{"a full pool", func(b builder) { b.threads(200, "exec-%d") }, "", ""},
	{"too many threads", func(b builder) { b.threads(300, "exec-%d") }, "threads exec-* 300 java.lang.Thread", ""},
	{"too many pools", func(b builder) { b.threads(70, "pool-%d-thread-1") }, "threads pool-*-thread-* 70 java.lang.Thread", ""},
	{"a finalizer's backlog", func(b builder) { b.finalizable(true) }, "finalizers 200 app.Item", ""},
	{"garbage that is not queued yet", func(b builder) { b.finalizable(false) }, "", ""},
}

func TestVerdicts(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			b := newHeap()
			c.build(b)
			defer heap.SetCores(heap.SetCores(1))
			r := judge(t, b.Builder, suspects.Options{})
			if got, excused := brief(r.Suspects), brief(r.Excused); got != c.suspects || excused != c.excused {
				t.Errorf("suspects %q and excused %q, want %q and %q", got, excused, c.suspects, c.excused)
			}
			heap.SetCores(7)
			one, _ := json.Marshal(r)
			if seven, _ := json.Marshal(judge(t, b.Builder, suspects.Options{})); !slices.Equal(one, seven) {
				t.Errorf("one core finds\n%s\nand seven\n%s", one, seven)
			}
		})
	}
}

func TestASuspectHasTheBytesAndTheWayToThem(t *testing.T) {
	b := newHeap()
	items := b.mapOf(b.items(leak))
	b.Static("app.Main.SERVICE", b.New("app.Service", items))
	s := judge(t, b.Builder, suspects.Options{}).Suspects[0]
	if want := b.SizeOf(b.Retained()[items]...); s.Retained != want || s.Expr != "app.Main.SERVICE.items" || s.Mostly != "app.Item.data" || s.Container != "java.util.HashMap" {
		t.Errorf("%+v, want %d bytes", s, want)
	}
}

func TestAFullHeapHasNoExcuses(t *testing.T) {
	b := newHeap()
	b.cache(leak)
	if r := judge(t, b.Builder, suspects.Options{MaxHeap: leak * itemSize}); !r.Full || brief(r.Suspects) != "collection app.Main.CACHE 200 app.Item bounded" {
		t.Errorf("%+v", r)
	}
}

func TestGrowth(t *testing.T) {
	type sizes struct{ table, log, inner, plugins, threads int }
	build := func(n sizes) *heap.Index {
		b := newHeap()
		b.Static("app.Table.ROWS", b.mapOf(b.items(n.table)))
		b.Static("app.Log.LINES", b.list(b.items(n.log)))
		b.Static("app.All.SERVICES", b.list(times(20, func(int) target.Address { return b.New("app.Service", b.list(b.items(n.inner))) })))
		b.plugins(n.plugins, func(int) string { return "plugin.Listener" })
		b.threads(n.threads, "exec-%d")
		return b.Index(t, heap.Live)
	}
	earlier, err := suspects.BaselineOf(t.Context(), build(sizes{leak, 2, 2, 1, 5}), suspects.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for later, want := range map[sizes]string{
		{leak, 2, 2, 1, 5}:       "",
		{leak / 2, 3, 2, 1, 10}:  "",
		{leak + 10, 22, 2, 1, 5}: "collection app.Log.LINES 22 app.Item +20; collection app.Table.ROWS 210 app.Item +10",
		{leak, 2, 3, 1, 5}:       "collection app.Service.items 60 app.Item +20",
		{leak, 2, 2, 5, 55}:      "threads exec-* 55 java.lang.Thread +50; loader app.Main.LISTENERS 5 java.lang.ClassLoader +4",
	} {
		if r, err := suspects.Since(t.Context(), earlier, build(later), suspects.Options{}); err != nil || brief(r.Suspects) != want {
			t.Errorf("%v: %q, %v; want %q", later, brief(r.Suspects), err, want)
		}
	}
}
