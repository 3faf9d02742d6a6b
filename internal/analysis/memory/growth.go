package memory

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/offheap"
	"github.com/jsa-tools/jsa/internal/jvm/regions"
	"github.com/jsa-tools/jsa/target"
)

// Growth is the change from an earlier target.
type Growth struct {
	// Resident is unset if one of the targets has no residency. The parts are then compared by their sizes.
	Resident bool     `json:"resident"`
	Total    Change   `json:"total"`
	Parts    []Change `json:"parts"`
	// Owners are compared by what they have allocated. It is empty unless both targets have owners.
	Owners []Change `json:"owners"`
}

// Change is one part or owner in both targets.
type Change struct {
	Name    Subject     `json:"name,omitzero"`
	Earlier target.Size `json:"earlier_bytes"`
	Later   target.Size `json:"later_bytes"`
	Bytes   int64       `json:"growth_bytes"`
	// Holder is the holder of an owner that has gained the most, if that is over half of the owner's growth.
	Holder *offheap.Holder `json:"holder,omitzero"`
}

func change(name Subject, earlier, later target.Size) Change {
	return Change{Name: name, Earlier: earlier, Later: later, Bytes: int64(later - earlier)}
}

// Compare examines the later target, and judges what has grown since the earlier one.
func Compare(ctx context.Context, earlier, later census.Target) (Judged, error) {
	before, err := Take(ctx, earlier.Session)
	// The other side needs the room.
	if err = errors.Join(err, earlier.Forget()); err != nil {
		return Judged{}, fmt.Errorf("%s: %w", earlier.Name, err)
	}
	j, err := Examine(ctx, later.Session)
	if err != nil {
		return j, fmt.Errorf("%s: %w", later.Name, err)
	}
	j.Growth = new(j.Since(before))
	j.Verdict = j.Growth.Judge()
	return j, nil
}

// Since compares with an earlier result.
func (r *Result) Since(before Result) Growth {
	g := Growth{Resident: before.RSS != 0 && r.RSS != 0}
	for _, part := range r.Parts {
		was := before.Part(part.Name)
		c := change(Subject(part.Name), was.Size, part.Size)
		if g.Resident {
			c = change(c.Name, was.Bytes(), part.Bytes())
		}
		g.Parts, g.Total = append(g.Parts, c), change("", g.Total.Earlier+c.Earlier, g.Total.Later+c.Later)
	}
	if len(before.Owners) == 0 || len(r.Owners) == 0 {
		return g
	}
	var kinds []offheap.Kind
	for _, o := range slices.Concat(r.Owners, before.Owners) {
		if !slices.Contains(kinds, o.Kind) {
			was, is := before.Owner(o.Kind), r.Owner(o.Kind)
			c := change(Subject(o.Kind), was.Bytes, is.Bytes)
			c.Holder = mostGrown(was.Holders, is.Holders, max(c.Bytes/2, mb))
			kinds, g.Owners = append(kinds, o.Kind), append(g.Owners, c)
		}
	}
	return g
}

// Owner returns the owner of a kind, which is empty if there is none.
func (r *Result) Owner(kind offheap.Kind) offheap.Owner {
	if i := slices.IndexFunc(r.Owners, func(o offheap.Owner) bool { return o.Kind == kind }); i >= 0 {
		return r.Owners[i]
	}
	return offheap.Owner{Kind: kind}
}

func mostGrown(before, after []offheap.Holder, most int64) (best *offheap.Holder) {
	for i, h := range after {
		gain := int64(h.Bytes)
		for _, was := range before {
			if was.Field == h.Field && was.Root == h.Root && was.Class == h.Class {
				gain -= int64(was.Bytes)
			}
		}
		if gain > most {
			best, most = &after[i], gain
		}
	}
	return best
}

// Judge returns what has a third or more of all gains. Less than some megabytes is a JVM's usual drift.
func (g *Growth) Judge() (found []Finding) {
	const drift = 16 * mb
	changes := slices.Concat(g.Owners, g.Parts)
	changes = slices.DeleteFunc(changes, func(c Change) bool { return len(g.Owners) > 0 && c.Name == Subject(regions.MallocUsed) })
	var gains int64
	for _, c := range changes {
		gains += max(c.Bytes, 0)
	}
	for _, c := range changes {
		if c.Bytes >= drift && 3*c.Bytes >= gains {
			found = append(found, Finding{Subject: c.Name, Bytes: target.Size(c.Bytes)})
		}
	}
	return greatest(found)
}
