package heapdump

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"sync/atomic"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// survey is what one pass over the segments learns, before the size of any object is known.
type survey struct {
	// pieces cuts the segments at records, so that later passes can use every core.
	pieces []piece
	// counts is keyed by a class's id, or for an array of primitives by their type.
	counts map[hprof.ID]*count
	// declared has the records of classes, and roots those of roots, in the order of the file.
	declared, roots []hprof.Record
	// addresses is all the objects' addresses or-ed together. bounds covers their starts.
	addresses target.Address
	bounds    target.Range
	// damaged is set if some bytes are no records, or records make no sense.
	damaged bool
}

type piece struct {
	hprof.Span
	// starts covers the addresses at which its objects start.
	starts target.Range
	// stretches is nil where there would be too many.
	stretches []stretch
}

// stretch is records whose objects start in one granule, in ascending order and at most a page apart.
// Only the size of the last is then needed to tell what memory they take.
type stretch struct {
	first hprof.ID
	// start and last are where its first and last records lie, from the start of the piece.
	start, last uint32
}

const (
	pieceSize = 1 << 20
	// maxStretches is twice what a piece of a full heap has, if that is written in order of address.
	maxStretches = 2 * pieceSize / granuleSize
	// A whole period of elements never changes an array's padding, so only the remainders of lengths need be told apart.
	period = int(fieldmodel.MaxAlignment)
	// shortArrays is how many lengths give evidence of sizes.
	shortArrays = 32
	noGap       = math.MaxUint32
)

// count is the objects of one class.
type count struct {
	objects int64
	// values is the bytes in their records.
	values int64
	// gaps has the least distance from an object to the next in the file, by its length. That is its size if they were neighbours.
	gaps []uint32
	// These are set for an array class.
	periods    int64
	remainders *[period]int64
}

func (s *survey) countOf(id hprof.ID, isArray bool) *count {
	c := s.counts[id]
	if c == nil {
		c = &count{gaps: []uint32{noGap}}
		if s.counts[id] = c; isArray {
			c.gaps, c.remainders = slices.Repeat(c.gaps, shortArrays), new([period]int64)
		}
	}
	return c
}

// keyOf gives the key of an object's class. No class has an id as low as a type's.
func keyOf(r *hprof.Record) hprof.ID {
	if r.Tag == hprof.TagPrimitiveArray {
		return hprof.ID(r.Element)
	}
	return r.Class
}

// byKey spares most records a look-up in a map. A key has one place in it.
type byKey[T any] [1 << 10]keyed[T]

type keyed[T any] struct {
	key   hprof.ID
	value *T
}

func (t *byKey[T]) place(key hprof.ID) *keyed[T] {
	const fibonacciHash = 0x9E3779B97F4A7C15
	return &t[uint64(key)*fibonacciHash>>54]
}

// surveyor is one goroutine's part of a survey.
type surveyor struct {
	survey
	file   *hprof.File
	recent byKey[count]
	// others has where the records lie that are no objects.
	others []int
	// stretches has those of the piece that is being read.
	stretches []stretch
}

func surveyFile(ctx context.Context, file *hprof.File) (*survey, error) {
	surveyors := make([]*surveyor, heap.Cores())
	err := heap.Each(ctx, len(file.Segments), func(worker, i int) {
		if surveyors[worker] == nil {
			surveyors[worker] = &surveyor{survey: survey{counts: map[hprof.ID]*count{}}, file: file}
		}
		for rest := file.Segments[i]; rest.Start < rest.End && ctx.Err() == nil; {
			rest.Start = surveyors[worker].readPiece(rest)
		}
	})
	all := &survey{counts: map[hprof.ID]*count{}}
	var others []int
	for _, s := range surveyors {
		if s != nil {
			all.add(&s.survey)
			others = append(others, s.others...)
		}
	}
	slices.SortFunc(all.pieces, func(a, b piece) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range all.pieces {
		all.cover(p.starts)
	}
	slices.Sort(others)
	for _, at := range others {
		var r hprof.Record
		if file.Next(file.Data[at:], &r); r.Tag == hprof.TagClass {
			all.declared = append(all.declared, r)
		} else {
			all.roots = append(all.roots, r)
		}
	}
	return all, err
}

func (s *survey) cover(r target.Range) {
	if s.bounds.Size() == 0 {
		s.bounds = r
	}
	s.bounds = target.Range{Start: min(s.bounds.Start, r.Start), End: max(s.bounds.End, r.End)}
}

func (s *survey) add(part *survey) {
	s.pieces, s.addresses, s.damaged = append(s.pieces, part.pieces...), s.addresses|part.addresses, s.damaged || part.damaged
	for id, c := range part.counts {
		sum := s.countOf(id, c.remainders != nil)
		sum.objects, sum.values, sum.periods = sum.objects+c.objects, sum.values+c.values, sum.periods+c.periods
		for i, gap := range c.gaps {
			sum.gaps[i] = min(sum.gaps[i], gap)
		}
		if c.remainders != nil {
			for i, n := range c.remainders {
				sum.remainders[i] += n
			}
		}
	}
}

// classCount returns nil for a class that the file does not name.
func (s *surveyor) classCount(r *hprof.Record) *count {
	if r.Tag == hprof.TagPrimitiveArray {
		return s.countOf(keyOf(r), true)
	}
	name := s.file.Text(s.file.ClassNames[r.Class])
	if len(name) == 0 || r.Class <= math.MaxUint8 {
		return nil
	}
	return s.countOf(r.Class, name[0] == '[')
}

// readPiece reads some records of a segment, and returns where the rest starts.
func (s *surveyor) readPiece(segment hprof.Span) (end int) {
	var r hprof.Record
	var last target.Address
	var gap *uint32
	lowest, highest, addresses := target.Address(math.MaxUint64), target.Address(0), target.Address(0)
	stretches := s.stretches[:0]
	data, at, resume := s.file.Data[:segment.End], segment.Start, 0
	for at < min(segment.End, segment.Start+pieceSize) {
		size := s.file.Next(data[at:], &r)
		if size == 0 {
			// No later record can be found.
			s.damaged, resume = true, segment.End
			break
		}
		if at += size; !r.IsObject() {
			s.others = append(s.others, at-size)
			continue
		}
		recent := s.recent.place(keyOf(&r))
		if recent.key != keyOf(&r) || recent.value == nil {
			*recent = keyed[count]{keyOf(&r), s.classCount(&r)}
		}
		c := recent.value
		if c == nil || (c.remainders != nil) != (r.Element != 0) || r.Length > math.MaxInt32 {
			s.damaged = true
			continue
		}
		place := uint32(at - size - segment.Start)
		if len(stretches) == 0 || r.ID-last-1 >= pageSize || r.ID^last >= granuleSize {
			stretches = append(stretches, stretch{first: r.ID, start: place})
		}
		stretches[len(stretches)-1].last = place
		if gap != nil && r.ID > last && r.ID-last < target.Address(*gap) {
			*gap = uint32(r.ID - last)
		}
		if last, gap = r.ID, nil; r.Length < len(c.gaps) {
			gap = &c.gaps[r.Length]
		}
		if c.objects, c.values = c.objects+1, c.values+int64(len(r.Data)); c.remainders != nil {
			c.periods += int64(r.Length / period)
			c.remainders[r.Length%period]++
		}
		lowest, highest, addresses = min(lowest, r.ID), max(highest, r.ID), addresses|r.ID
	}
	if s.addresses, s.stretches = s.addresses|addresses, stretches; lowest <= highest {
		p := piece{Span: hprof.Span{Start: segment.Start, End: at}, starts: target.Range{Start: lowest, End: max(highest, highest+1)}}
		if len(stretches) <= maxStretches {
			p.stretches = slices.Clone(stretches)
		}
		s.pieces = append(s.pieces, p)
	}
	return max(at, resume)
}

// objectsIn yields the records of the objects in a part of the file that has been surveyed, with where each starts.
func (d *Dump) objectsIn(span hprof.Span) iter.Seq2[int, *hprof.Record] {
	return func(yield func(int, *hprof.Record) bool) {
		var r hprof.Record
		for at, size := span.Start, 0; at < span.End; at += size {
			if size = d.file.Next(d.file.Data[at:span.End], &r); size == 0 || r.IsObject() && !yield(at, &r) {
				return
			}
		}
	}
}

// stretchesIn yields the stretches of a piece, each with its last record. If they were not kept, each object is one.
func (d *Dump) stretchesIn(p *piece) iter.Seq2[stretch, *hprof.Record] {
	return func(yield func(stretch, *hprof.Record) bool) {
		if p.stretches == nil {
			for at, r := range d.objectsIn(p.Span) {
				if place := uint32(at - p.Start); !yield(stretch{r.ID, place, place}, r) {
					return
				}
			}
		}
		var r hprof.Record
		for _, s := range p.stretches {
			if d.file.Next(d.file.Data[p.Start+int(s.last):p.End], &r); !yield(s, &r) {
				return
			}
		}
	}
}

// search finds one object's record with no index. It is nil if there is none.
func (d *Dump) search(id hprof.ID) *hprof.Record {
	var found atomic.Pointer[hprof.Record]
	_ = heap.Each(context.Background(), len(d.pieces), func(_, i int) {
		if !d.pieces[i].starts.Contains(id) || found.Load() != nil {
			return
		}
		for _, r := range d.objectsIn(d.pieces[i].Span) {
			if r.ID == id {
				found.Store(new(*r))
			}
		}
	})
	return found.Load()
}
