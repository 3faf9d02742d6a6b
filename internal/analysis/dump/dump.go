package dump

import (
	"context"
	"fmt"
	"io"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

// dump is one file in the making.
type dump struct {
	Options
	Moment
	index *heap.Index

	// fields has those that each loaded class declares.
	fields map[*heap.Class][]heap.Field
	// classes holds those in the dump, each after its superclass.
	classes []*class
	byClass map[*heap.Class]*class
	// plans is indexed by class number.
	plans []plan

	// head is the top-level records, and tables the classes and roots.
	head    buffer
	tables  segments
	strings map[string]uint64

	// tasks is in the order of the file.
	tasks   []task
	objects int64
	size    target.Size
}

// partSize is the heap that a goroutine encodes at a time. The result should stay in its cache.
const partSize = 512 << 10

// prepare does all that can fail for a reason in the target, and encodes all but the objects.
func (d *dump) prepare(ctx context.Context) error {
	d.head, d.tables, d.strings = fileHeader(d.Taken), segments{limit: d.SegmentLimit}, map[string]uint64{}
	d.chooseClasses()
	found, err := d.survey(ctx)
	if err != nil {
		return err
	}
	d.index = d.index.Without(found.strayMirrors)
	for _, n := range found.tooLong {
		d.index.Incomplete(fmt.Sprintf("the %s at %v is too long for HPROF: only %d of its %d elements are in the dump",
			n.Class.SourceName(), n.Address, d.length(n), n.Length))
	}
	d.describeClasses()
	d.describeRoots(found)
	d.tables.close()
	d.objects, d.size = found.objects, target.Size(len(d.head)+len(d.tables.buffer)+found.bytes+hprof.RecordHeader)
	return nil
}

// findings is what a first pass over the objects learns.
type findings struct {
	objects int64
	bytes   int
	// strayMirrors stand for classes that are not loaded, such as some of the CDS archive.
	strayMirrors           []target.Address
	virtualThreads, chunks []heap.Object
	large, tooLong         []heap.Object
}

func (d *dump) survey(ctx context.Context) (all findings, err error) {
	mirrors := map[target.Address]bool{}
	for _, c := range d.classes {
		mirrors[c.id] = true
	}
	parts := d.index.Parts(partSize)
	found := make([]findings, len(parts))
	err = heap.Each(ctx, len(parts), func(_, i int) { found[i] = d.surveyPart(parts[i], mirrors) })
	for i, f := range found {
		all.objects += f.objects
		all.bytes += f.bytes
		all.strayMirrors, all.tooLong = append(all.strayMirrors, f.strayMirrors...), append(all.tooLong, f.tooLong...)
		all.virtualThreads, all.chunks = append(all.virtualThreads, f.virtualThreads...), append(all.chunks, f.chunks...)
		d.tasks = append(d.tasks, task{part: parts[i]})
		for j := range f.large {
			d.addPieces(&f.large[j])
		}
	}
	return all, err
}

func (d *dump) surveyPart(part heap.Part, mirrors map[target.Address]bool) (f findings) {
	for n := range d.index.Objects(part) {
		p := &d.plans[n.Class.Number()]
		size := p.recordSize(n.Length)
		switch {
		case p.mirror && n.Mirrors() != 0:
			if !mirrors[n.Address] {
				f.strayMirrors = append(f.strayMirrors, n.Address)
			}
			continue
		case n.Length > p.maxLength:
			f.tooLong = append(f.tooLong, n)
		case p.virtualThread:
			f.virtualThreads = append(f.virtualThreads, n)
		case p.chunk:
			f.chunks = append(f.chunks, n)
		}
		if size > largeArray && p.element != 0 {
			f.large = append(f.large, n)
		}
		f.objects++
		f.bytes += size
	}
	return f
}

// text returns the id of a string, and adds its record on first use.
func (d *dump) text(s string) uint64 {
	id := d.strings[s]
	if id == 0 {
		id = uint64(len(d.strings) + 1)
		d.strings[s], d.head = id, append(d.head.record(hprof.TagString, idSize+len(s)).u8(id), s...)
	}
	return id
}

func (d *dump) write(ctx context.Context, w io.Writer) error {
	if _, err := w.Write(append(d.head, d.tables.buffer...)); err != nil {
		return err
	}
	err := inOrder(ctx, d.tasks, d.encode, func(s *segments) error {
		_, err := w.Write(s.buffer)
		return err
	})
	if err == nil {
		_, err = w.Write(buffer{}.record(hprof.TagEnd, 0))
	}
	return err
}
