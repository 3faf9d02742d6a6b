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

func descentOf(t *testing.T, b *heaptest.Builder) (rows []string) {
	top := treeOf(t, b.Index(t, heap.Live), holders.Query{}, holders.Limits{Depth: 1, Descend: true}).Holders[0]
	for _, h := range append([]holders.Holder{top}, top.Mostly...) {
		rows = append(rows, fmt.Sprintf("%d %s, field %s, step %s", h.Count, h.SourceClass, h.Field, h.Step))
	}
	return rows
}

func TestADescentEndsAtTheFieldThatHoldsAPile(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("server.core.Context", "manager")
		b.Class("server.session.Manager", "sessions", "a", "b", "c", "d")
		b.Class("server.session.Session", "data")
		var pairs []target.Address
		for range 100 {
			pairs = append(pairs, 0, b.New("server.session.Session", b.Bytes(1000)))
		}
		b.Static("app.Main.CONTEXT", b.New("server.core.Context", b.New("server.session.Manager", b.ConcurrentHashMap(64, pairs...))))
		want := []string{
			"1 server.core.Context, field Main.CONTEXT, step ",
			"1 java.util.concurrent.ConcurrentHashMap, field Manager.sessions, step .manager.sessions",
		}
		got := descentOf(t, b)
		if len(got) != 4 || !slices.Equal(got[:2], want) || got[3] != "100 byte[], field Session.data, step .data" {
			t.Errorf("%q", got)
		}
	})
}

func TestADescentPassesThroughALibrarysTableByItsShape(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Service", "cache")
		b.Class("app.Report", "body")
		b.Class("lib.Store$Facade", "store")
		b.Class("lib.Store", "parts", "a", "b", "c", "d")
		b.Class("lib.Store$Part", "slots", "count:I")
		b.Class("lib.Store$Slot", "box", "more")
		b.Class("lib.Store$Box", "content")
		slot := func(more target.Address) target.Address {
			return b.New("lib.Store$Slot", b.New("lib.Store$Box", b.New("app.Report", b.Bytes(500))), more)
		}
		var parts []target.Address
		for range 4 {
			var slots []target.Address
			for range 50 {
				slots = append(slots, slot(slot(0)))
			}
			parts = append(parts, b.New("lib.Store$Part", b.Array(slots...)))
		}
		b.Static("app.Main.SERVICE", b.New("app.Service", b.New("lib.Store$Facade", b.New("lib.Store", b.Array(parts...)))))
		want := []string{
			"1 app.Service, field Main.SERVICE, step ",
			"1 lib.Store$Facade, field Service.cache, step .cache",
			"400 lib.Store$Slot, field Store$Part.slots[*], step .store.parts[*].slots[*]",
			"400 app.Report, field Store$Box.content, step .box.content",
			"400 byte[], field Report.body, step .body",
		}
		if got := descentOf(t, b); !slices.Equal(got, want) {
			t.Errorf("%q", got)
		}
	})
}

func TestAThreadIsNotBlamedForItsContextLoader(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Link", "next")
	shared, own := b.Loader("shared"), b.Loader("own")
	b.Static("app.Main.FAR", b.New("app.Link", b.New("app.Link", b.New("app.Link", shared.Object))))
	for _, id := range []int64{7, 3, 9} {
		thread := b.SetBits(b.Thread(fmt.Sprint("worker-", id)).Object, "tid", id)
		b.Set(thread, "contextClassLoader", own.Object)
	}
	b.Set(b.Thread("main").Object, "contextClassLoader", shared.Object)
	ix := b.Index(t, heap.Live)
	for a, want := range map[target.Address]string{shared.Object: "app.Main.FAR.next.next.next", own.Object: `thread "worker-3".contextClassLoader`} {
		if got := treeOf(t, ix, about(a), holders.Limits{Depth: 1}).Under.Path.String(); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func chainOf(b *heaptest.Builder, length int) (first target.Address) {
	for range length {
		first = b.New("app.Event", b.Bytes(1000), first)
	}
	return first
}

func TestADescentCountsTheLinksOfAChain(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Event", "body", "next")
	b.Static("app.Main.LAST", chainOf(b, 300))
	want := []string{"1 app.Event, field Main.LAST, step ", "300 app.Event, field Main.LAST, step ", "300 byte[], field Event.body, step .body"}
	if got := descentOf(t, b); !slices.Equal(got, want) {
		t.Errorf("%q", got)
	}
}

func TestADescentCountsTheEntriesOfLongBuckets(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Class("app.Event", "body", "next")
	var buckets []target.Address
	for range 8 {
		buckets = append(buckets, chainOf(b, 100))
	}
	b.Static("app.Main.TABLE", b.Array(buckets...))
	want := []string{"800 app.Event, field Main.TABLE[*], step [*]", "800 byte[], field Event.body, step .body"}
	if got := descentOf(t, b); !slices.Equal(got[1:], want) {
		t.Errorf("%q", got)
	}
}

func TestTheLargeThreadsOfAPoolAreOneHolder(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	for i := range 20 {
		b.Set(b.Thread(fmt.Sprint("worker-", i)).Object, "contextClassLoader", b.Bytes(10_000))
	}
	if got := descentOf(t, b); len(got) != 2 || got[0] != "20 java.lang.Thread, field , step " || !strings.HasPrefix(got[1], "20 byte[]") {
		t.Errorf("%q", got)
	}
}
