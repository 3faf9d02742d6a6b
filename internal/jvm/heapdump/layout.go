package heapdump

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

// slot is where a value of a record goes in its object.
type slot struct {
	offset uint32
	// size is 0 for a reference.
	size uint8
}

func slotOf(f heap.Field) slot { return slot{uint32(f.Offset), hprof.Types[f.Type.Basic()].Size} }

// sinceStaticsInMirrors is the release whose mirrors have room for the static fields.
const sinceStaticsInMirrors = 7

// layOut gives the classes their sizes and offsets, and the format its encodings.
func (d *Dump) layOut(layouts *fieldmodel.Layouts) error {
	mirror := d.boot[heap.MirrorClass]
	// Every class has a mirror, whose record does not grow with it. No JDK's has a quarter of this.
	const maxMirror = 1 << 10
	if layouts.InstanceSize(&mirror.Class) > maxMirror {
		return target.Errorf(hprof.ErrUnreadable, "the heap dump is damaged: %s has %d fields", mirror.Name, mirror.allFields)
	}
	for _, c := range d.all {
		if c.IsArray() {
			c.ArrayBase = layouts.ArrayBase(c.Element)
		} else {
			c.InstanceSize = layouts.InstanceSize(&c.Class)
		}
		var statics []heap.Field
		statics, c.mirrorSize = layouts.Statics(&c.Class, &mirror.Class)
		c.fields = append(layouts.OwnFields(&c.Class), statics...)
		c.mirrorBytes = sync.OnceValue(func() []byte { return d.mirrorOf(c) })
	}
	// The JVM's two pointers to classes take the mirror's class and its size, and the unused mark word its count of references.
	klass, _ := mirror.Field("klass")
	arrayKlass, _ := mirror.Field("array_klass")
	if !klass.Injected || !arrayKlass.Injected || arrayKlass.Offset > heap.MaxCountOffset {
		return errNoAddresses
	}
	d.mirrors = heap.MirrorLayout{Class: klass.Offset, Words: arrayKlass.Offset}
	// Up to JDK 7 a loader has no pointer to its data, so that too goes in the mark word.
	if loader := d.boot[heap.LoaderClass]; loader != nil && !loader.Has(loaderDataField) {
		loader.fields = append(loader.fields, heap.Field{Name: loaderDataField, Type: "I", Injected: true, DeclaredIn: &loader.Class})
	}
	d.setEncodings()
	h := d.NewHeap()
	for _, c := range d.all {
		var err error
		if c.sizing, err = h.SizingOf(&c.Class); err != nil {
			return target.Errorf(hprof.ErrUnreadable, "the heap dump is damaged: %v", err.Error())
		}
		if c.count != nil || c == mirror {
			d.plan(c)
		}
	}
	d.findCommon()
	if d.JVM.Release < sinceStaticsInMirrors {
		d.moveMirrors()
	}
	// No object is larger than this, so none starts within bounds and ends past them.
	const largestObject = 8 << 31
	d.bounds.End = d.bounds.End.Add(min(largestObject, 8*target.Size(len(d.file.Data))))
	return nil
}

const loaderDataField = "loader_data"

// setEncodings picks any that fit. Only their widths are the JVM's.
func (d *Dump) setEncodings() {
	f := &d.JVM.Format
	if f.Klasses.Enabled {
		f.Klasses.Bits = 32
	}
	if f.CompactHeaders {
		f.Klasses.Bits = uint(bits.Len(maxClasses))
	}
	if f.Oops.Enabled {
		f.Oops.Base, f.Oops.Shift, f.Oops.Bits = d.bounds.Start-target.Address(f.Alignment), uint(bits.TrailingZeros64(uint64(f.Alignment))), 32
	}
}

// plan works out where the values of an instance's record go: the class's own, then each superclass's.
func (d *Dump) plan(c *class) {
	for owner := c; owner != nil && !c.IsArray(); owner = owner.super {
		for _, f := range inOrder(owner.fields[:len(owner.record.Fields)], d.backwards) {
			s := slotOf(f)
			if c.slots, c.recordSize = append(c.slots, s), c.recordSize+d.file.SizeOf(f.Type.Basic()); s.size == 0 {
				c.references = append(c.references, s.offset)
			}
		}
	}
	slices.Sort(c.references)
	if c.count != nil && !c.IsArray() && c.count.values != c.count.objects*int64(c.recordSize) {
		d.damaged = true
	}
	if loader := c.Ancestor(heap.LoaderClass); loader != nil {
		if f, err := loader.Field(loaderDataField); err == nil && f.Injected {
			c.loaderData = &f.Offset
		}
	}
}

// moveMirrors puts them after all other objects. Up to JDK 6 the static fields lie elsewhere, so at their ids there is no room for those.
func (d *Dump) moveMirrors() {
	d.moved = map[hprof.ID]target.Address{}
	at := target.Address(target.Size(d.bounds.End + 1).AlignUp(d.JVM.Format.Alignment))
	if last := d.search(d.lastStart()); last != nil && d.classOf(last) != nil {
		at = max(at, last.ID.Add(d.sizeOf(last, d.classOf(last))))
	}
	for _, c := range d.byMirror {
		d.moved[c.mirror], c.mirror, at = at, at, at.Add(c.mirrorSize)
	}
	d.bounds.End = at
}

// lastStart returns the address of the last object that is no mirror.
func (d *Dump) lastStart() (a target.Address) {
	for _, p := range d.pieces {
		a = max(a, p.starts.End-1)
	}
	return a
}

// findCommon gives each place to the class with the most objects.
func (d *Dump) findCommon() {
	for key, c := range d.byID {
		if place := d.common.place(key); c != nil && c.count != nil && (place.value == nil || place.value.count.objects < c.count.objects) {
			*place = keyed[class]{key, c}
		}
	}
}

// classOf returns nil for a record that does not fit its class.
func (d *Dump) classOf(r *hprof.Record) *class {
	key := keyOf(r)
	common := d.common.place(key)
	c := common.value
	if common.key != key {
		c = d.byID[key]
	}
	if c == nil || c.count == nil || c.Element != r.Element || r.Length > math.MaxInt32 || r.Tag == hprof.TagInstance && len(r.Data) != c.recordSize {
		return nil
	}
	return c
}

func (d *Dump) sizeOf(r *hprof.Record, c *class) target.Size {
	switch {
	case c.sizing.PerUnit == 0 || c.sizing.Fixed == 0:
		// The mirrors that are written as instances stand for primitive types, and have no statics.
		return c.InstanceSize
	case c.IsArray():
		return c.sizing.Size(uint32(r.Length), d.JVM.Format.Alignment)
	}
	// A stack is at most a gigabyte.
	const maxWords = 1 << 27
	var words uint32
	if value := d.valueIn(r, c, "size", heap.Int); value != nil {
		words = min(binary.BigEndian.Uint32(value), maxWords)
	}
	return c.sizing.Size(words, d.JVM.Format.Alignment)
}
