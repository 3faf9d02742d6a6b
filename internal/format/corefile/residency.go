package corefile

import (
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

func encodeResidency(r *procfs.Residency) ([]byte, error) {
	g := r.Group
	note := residencyNote{RSS: r.RSS, Swapped: r.Swapped, HugeTLB: r.HugeTLB, Group: storedGroup{g.Limit, g.Used, g.Anonymous, g.Cache, g.Shared}}
	var end target.Address
	for _, run := range r.Pages {
		note.Runs, end = append(note.Runs, [2]target.Size{run.Start.Sub(end), run.Size()}), run.End
	}
	end = 0
	for _, b := range r.Blurred {
		note.Blurred, end = append(note.Blurred, [3]target.Size{b.Start.Sub(end), b.Size(), b.Resident}), b.End
	}
	return encodeNote(note)
}

// decodeResidency returns nil for a note that is damaged, which costs no other answer.
func decodeResidency(body []byte) *procfs.Residency {
	note, err := decodeNote[residencyNote](body)
	sound, g := err == nil, note.Group
	r := &procfs.Residency{Account: procfs.Account{
		RSS: note.RSS, Swapped: note.Swapped, HugeTLB: note.HugeTLB,
		Group: procfs.MemoryGroup{Limit: g.Limit, Used: g.Used, Anonymous: g.Anonymous, Cache: g.Cache, Shared: g.Shared},
	}}
	var end target.Address
	next := func(gap, size target.Size) target.Range {
		run := target.Range{Start: end.Add(gap), End: end.Add(gap + size)}
		sound, end = sound && end <= run.Start && run.Start < run.End, run.End
		return run
	}
	for _, run := range note.Runs {
		r.Pages = append(r.Pages, next(run[0], run[1]))
	}
	end = 0
	for _, b := range note.Blurred {
		r.Blurred = append(r.Blurred, procfs.Blur{Range: next(b[0], b[1]), Resident: min(b[1], b[2])})
	}
	if !sound {
		return nil
	}
	return r
}
