package gc

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// startByShape stands in for a walk under ZGC and Shenandoah, whose dead objects cannot be
// stepped over. It returns the nearest place at or below an address that holds a whole object of
// a loaded class whose references all lead to objects, if that object covers the address. Otherwise 0.
func (src *Source) startByShape(s span, a target.Address) (target.Address, error) {
	// An object that is larger than this has its span to itself under ZGC, and nearly always under Shenandoah.
	const searched = 32 << 20
	format := src.Format
	place := format.ClassWordPlace()
	loaded, err := src.LoadedKlasses()
	if err != nil {
		return 0, err
	}
	from := s.Start.Add((a.Sub(s.Start) - min(a.Sub(s.Start), searched)) &^ (format.Alignment - 1))
	if first := src.Heap.At(s.Start); first.Err() == nil && a.Sub(s.Start) < first.Size && src.looksWhole(first, s) {
		return s.Start, nil
	}
	r := src.Reader()
	data := r.Bytes(from, min(s.End, a+headerRoom).Sub(from))
	for at := a.Sub(from) &^ (format.Alignment - 1); r.Err() == nil && at <= a.Sub(from); at -= format.Alignment {
		if !loaded[format.Klass(place.Extract(uint64(rawStruct(data).word(at+place.Offset))))] {
			continue
		}
		if o := src.Heap.At(from.Add(at)); o.Err() == nil && src.looksWhole(o, s) {
			if mirror := src.mirrorAround(o.Address, s); !mirror.IsNull() {
				o = mirror
			}
			if a.Sub(o.Address) < o.Size {
				return o.Address, nil
			}
			break
		}
	}
	return 0, r.Err()
}

// mirrorAround returns the Class object that an address lies in, or null. The pointers to a Klass
// among its first fields can pass for a header. A mirror is sure, since its Klass points back at it.
func (src *Source) mirrorAround(a target.Address, s span) heap.Object {
	for back := wordSize; back <= min(heap.MaxCountOffset, a.Sub(s.Start)); back += wordSize {
		o := src.Heap.At(a - target.Address(back))
		if o.Err() != nil || o.Size <= back {
			continue
		}
		if class, _ := o.Mirrored(); class != nil && src.Heap.InHandle(class.Mirror).Address == o.Address {
			return o
		}
	}
	return heap.Object{}
}

func (src *Source) looksWhole(o heap.Object, s span) bool {
	mark, err := o.Mark()
	if err != nil || o.Size > s.End.Sub(o.Address) || mark.Lock == heap.Forwarded {
		return false
	}
	// Outside compact headers the top bits of an unlocked mark are unused, which few other words share.
	const markBits = 42
	if mark.Lock == heap.Unlocked && !src.Format.CompactHeaders && mark.Word>>markBits != 0 {
		return false
	}
	offsets, err := o.Class.References()
	for _, at := range offsets {
		if v, err := o.ValueAt(target.Size(at), heap.Reference); err != nil || src.Heap.At(v.Address()).Err() != nil {
			return false
		}
	}
	return err == nil
}
