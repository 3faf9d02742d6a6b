package fieldmodel

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// fixedOrder holds the classes whose offsets were built into the JVM up to JDK 14.
// Their references come first, and no gap is filled. Only the boot loader may define these names.
var fixedOrder = []string{
	"java.lang.AssertionStatusDirectives", heap.MirrorClass, "java.lang.ClassLoader", "java.lang.StackTraceElement",
	"java.lang.String", "java.lang.Throwable", "java.lang.ref.Reference", "java.lang.ref.SoftReference",
	"java.lang.Boolean", "java.lang.Byte", "java.lang.Character", "java.lang.Short",
	"java.lang.Integer", "java.lang.Long", "java.lang.Float", "java.lang.Double",
}

// placeBySize is the layout up to JDK 14: primitives from wide to narrow, then references.
// The only gap that is filled is the one before the class's first long or double.
func (l *Layouts) placeBySize(p *placement, d *declaration) {
	if d.whole {
		p.end += l.jvm.ContendedPadding
	}
	primitives, references := p.split(d.plain)
	fixed := slices.Contains(fixedOrder, d.class.Name)
	if fixed || !l.jvm.ReferencesLast {
		p.extend(references...)
		references = nil
	}
	for _, f := range slices.Concat(primitives, references) {
		if fixed || !l.jvm.FillsGap || !p.fill(f) {
			p.extend(f)
		}
	}
	if len(d.groups) > 0 {
		p.end += l.jvm.ContendedPadding
	}
	for _, group := range d.groups {
		p.extend(group...)
		p.end += l.jvm.ContendedPadding
	}
	if d.whole {
		p.end += l.jvm.ContendedPadding
	}
}

// placeInHoles is the layout since JDK 15: primitives from wide to narrow, then references,
// each in the tightest hole, even one between inherited fields. Nothing crosses a padding.
func (l *Layouts) placeInHoles(p *placement, d *declaration) {
	pad := func() {
		p.end, p.holes, p.appendOnly = p.end+l.jvm.ContendedPadding, nil, l.release < sinceFillingAfterPadding
	}
	put := func(first, second []int) {
		for _, f := range slices.Concat(first, second) {
			if p.appendOnly || !p.fill(f) {
				p.extend(f)
			}
		}
	}
	if d.whole {
		pad()
	}
	first, second := p.split(d.plain)
	if l.release >= sinceAdjacentReferences && p.endsWithReference {
		first, second = second, first
	}
	put(first, second)
	for _, group := range d.groups {
		pad()
		put(p.split(group))
	}
	if d.whole || len(d.groups) > 0 {
		p.end += l.jvm.ContendedPadding
	}
}

// placeStatics puts references first, then primitives from wide to narrow.
func (l *Layouts) placeStatics(statics []heap.Field, start target.Size) *placement {
	p := &placement{format: &l.Format, fields: statics, offsets: make([]target.Size, len(statics)), end: start}
	primitives, references := p.split(indices(len(statics)))
	for _, f := range slices.Concat(references, primitives) {
		if l.release < sinceFillingStatics || !p.fill(f) {
			p.extend(f)
		}
	}
	p.size = p.end.AlignUp(l.Format.Alignment)
	return p
}
