package snapshot

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/target"
)

func pages(from, to target.Address) target.Range {
	return target.Range{Start: from * pageSize, End: to * pageSize}
}

// process has data of its own in some pages. Each of those starts with a 1, unless it is blank.
type process struct {
	target.Target
	mappings []target.Mapping
	own      []target.Range
	blank    target.Range
}

func (p process) Mappings() ([]target.Mapping, error) { return p.mappings, nil }

func (p process) OwnPages(r target.Range) (within []target.Range, _ error) {
	for _, own := range p.own {
		if part := own.Intersect(r); part.Size() > 0 {
			within = append(within, part)
		}
	}
	return within, nil
}

func (p process) View(r target.Range) []byte {
	data := make([]byte, r.Size())
	for a := r.Start; a < r.End; a += pageSize {
		if !p.blank.Contains(a) {
			data[a-r.Start] = 1
		}
	}
	return data
}

func TestOnlyTheUsedHeapAndTouchedPagesAreKept(t *testing.T) {
	p := process{
		mappings: []target.Mapping{
			{Range: pages(10, 20), Readable: true, Writable: true},
			{Range: pages(30, 40), Readable: true, Writable: true},
			{Range: pages(40, 41)},
			{Range: pages(50, 60), Readable: true, Writable: true, Shared: true, Path: "/data"},
			{Range: pages(60, 61), Readable: true, Writable: true, Shared: true, Path: "/tmp/hsperfdata_me/7"},
			{Range: pages(70, 71), Readable: true, Path: "[vvar]"},
		},
		own:   []target.Range{pages(10, 20), pages(30, 34), pages(40, 71)},
		blank: pages(32, 34),
	}
	used := target.Range{Start: 11*pageSize + 8, End: 12*pageSize + 8}
	plan, err := new(Files).Plan(p, p, Layout{Heap: pages(10, 20), Used: []target.Range{used}})
	if err != nil {
		t.Fatal(err)
	}
	if want := []target.Range{pages(11, 13), pages(30, 34), pages(60, 61)}; !slices.Equal(plan.Copy, want) {
		t.Errorf("the stop copies %v, want %v", plan.Copy, want)
	}
	image, err := plan.Assemble(p)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range image.Segments {
		got = append(got, fmt.Sprintf("%d-%d holds %d, zeros %t, late %t", uint64(s.Start/pageSize), uint64(s.End/pageSize), len(s.Data)/pageSize, s.ZeroTail, s.Late))
	}
	want := []string{"11-13 holds 2, zeros false, late true", "30-40 holds 2, zeros true, late false", "60-61 holds 1, zeros false, late false"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
