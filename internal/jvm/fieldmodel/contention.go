package fieldmodel

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// contention is how a class uses @Contended. Fields go by their index.
type contention struct {
	// whole is set if the class itself has the annotation.
	whole bool
	plain []int
	// groups is the annotated fields, in the order of their offsets. One without a group's name is a group of its own.
	groups [][]int
}

// explain finds the use of @Contended that gives the class its real layout. The JVM's tables
// do not say it in most releases, nor whether the JVM has obeyed the annotation.
func (l *Layouts) explain(d *declaration) {
	none := contention{plain: indices(len(d.fields))}
	if d.contention = none; l.reproduces(d) {
		d.explained = true
		return
	}
	runs := l.paddedRuns(d)
	guesses := []contention{{whole: true, groups: runs}, {groups: runs}}
	if len(runs) > 0 {
		guesses = append([]contention{{plain: runs[0], groups: runs[1:]}, {whole: true, plain: runs[0], groups: runs[1:]}}, guesses...)
	}
	for _, d.contention = range guesses {
		if d.explained = l.reproduces(d); d.explained {
			return
		}
	}
	d.contention = none
}

func (l *Layouts) reproduces(d *declaration) bool {
	p := l.place(d)
	return p.size == d.class.InstanceSize &&
		slices.EqualFunc(d.fields, p.offsets, func(f heap.Field, offset target.Size) bool { return f.Offset == offset })
}

// paddedRuns cuts the class's own fields at each gap that is as wide as the padding.
// Those that lie among inherited fields belong to the first run, however far apart they are.
func (l *Layouts) paddedRuns(d *declaration) (runs [][]int) {
	byOffset := indices(len(d.fields))
	slices.SortFunc(byOffset, func(a, b int) int { return cmp.Compare(d.fields[a].Offset, d.fields[b].Offset) })
	end := l.inherit(d).end
	for _, i := range byOffset {
		f := d.fields[i]
		if len(runs) == 0 || f.Offset >= end+max(l.jvm.ContendedPadding, word) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], i)
		end = max(end, f.Offset+l.Format.SizeOf(f.Type.Basic()))
	}
	for _, run := range runs {
		slices.Sort(run)
	}
	return runs
}
