package memory

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/target"
)

// megabytes is keyed by parts and owners, and by "used", "max" and "limit".
type megabytes map[string]target.Size

// server is a healthy one, with some figures replaced.
func server(changes megabytes) Result {
	m := megabytes{"heap": 400, "used": 180, "max": 512, "gc": 20, "metaspace": 130, "code": 60, "stacks": 20, "malloc_free": 120, "jvm": 40, "unknown": 2}
	for name, size := range changes {
		m[name] = size
	}
	r := Result{Limit: m["limit"] * mb}
	for _, kind := range []offheap.Kind{offheap.DirectBuffers, offheap.JVM, offheap.Unknown} {
		r.Owners = append(r.Owners, offheap.Owner{Kind: kind, Bytes: m[string(kind)] * mb})
		m["malloc_used"] += m[string(kind)]
	}
	for _, kind := range regions.Kinds {
		r.Parts = append(r.Parts, Part{Name: kind, Amount: Amount{Resident: new(m[string(kind)] * mb), Size: 1000 * mb}})
	}
	r.Part(regions.Heap).Used, r.Part(regions.Heap).Max, r.RSS = m["used"]*mb, m["max"]*mb, r.Total()
	return r
}

func describe(found []Finding) string {
	var words []string
	for _, f := range found {
		words = append(words, fmt.Sprintf("%s %d", f.Subject, f.Bytes/mb))
	}
	return strings.Join(words, ", ")
}

func TestVerdict(t *testing.T) {
	for _, c := range []struct {
		changes megabytes
		want    string
	}{
		{nil, ""},
		{megabytes{"limit": 1024}, ""},
		{megabytes{"limit": 1024, "max": 1024}, "heap_over_limit 392"},
		{megabytes{"heap": 2000, "max": 2000}, "heap_unused 1820"},
		{megabytes{"heap": 2000, "used": 1900, "max": 2000, "limit": 2500}, "heap 2000"},
		{megabytes{"metaspace": 300}, "metaspace 300"},
		{megabytes{"malloc_free": 400, "stacks": 500, "direct_buffers": 450}, "stacks 500, direct_buffers 450"},
		{megabytes{"unknown": 1200, "limit": 2048}, "unknown 1200"},
	} {
		if r := server(c.changes); describe(r.Judge()) != c.want {
			t.Errorf("%v gives %q, want %q", c.changes, describe(r.Judge()), c.want)
		}
	}
}

func TestGrowth(t *testing.T) {
	before, after := server(nil), server(megabytes{"heap": 390, "code": 80, "direct_buffers": 90})
	before.Owners[0].Holders = []offheap.Holder{{Field: "old", Bytes: 200 * mb}}
	after.Owners[0].Holders = []offheap.Holder{{Field: "old", Bytes: 200 * mb}, {Field: "new", Bytes: 90 * mb}}
	g := after.Since(before)
	if describe(g.Judge()) != "direct_buffers 90" || g.Total.Bytes != 100*mb || g.Parts[0].Bytes != -10*mb || g.Owners[0].Holder.Field != "new" {
		t.Errorf("got %+v", g)
	}
	before.RSS = 0
	if g = after.Since(before); g.Resident || g.Total.Bytes != 0 {
		t.Errorf("want sizes on both sides where one has no residency, got %+v", g)
	}
}
