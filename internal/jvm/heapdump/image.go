package heapdump

import (
	"cmp"
	"encoding/binary"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

// Image is a dump's objects as the JVM had them in memory, with zeros between them. Each read puts them together anew.
type Image struct{ *Dump }

// Read implements target.Memory.
func (im Image) Read(p []byte, a target.Address) error {
	clear(p)
	w, d := window{p, a}, im.Dump
	within := target.Range{Start: a, End: a.Add(target.Size(len(p)))}
	if within.End <= d.bounds.Start || within.Start >= d.bounds.End {
		return nil
	}
	err := d.objectsAround(within, func(r *hprof.Record, c *class, size target.Size) {
		switch whole := r.ID >= a && r.ID.Add(size) <= within.End; {
		case whole && c.IsArray():
			object := p[r.ID-a:][:size]
			d.putArrayHeader(object, r, c)
			d.putElements(object[c.ArrayBase:][:r.Length*int(c.sizing.PerUnit)], r.Data, c)
		case whole:
			d.putInstance(p[r.ID-a:][:min(size, c.InstanceSize)], r, c)
		case c.IsArray():
			d.putPartOfArray(w, r, c)
		default:
			w.put(r.ID, min(size, c.InstanceSize), func(object []byte) { d.putInstance(object, r, c) })
		}
	})
	for i := max(d.firstMirrorFrom(a), 1) - 1; i < len(d.byMirror) && d.byMirror[i].mirror < within.End; i++ {
		if c := d.byMirror[i]; c.mirror >= a {
			copy(p[c.mirror-a:], c.mirrorBytes())
		} else {
			copy(p, c.mirrorBytes()[min(a.Sub(c.mirror), c.mirrorSize):])
		}
	}
	return err
}

// window is the bytes that are being filled, and their address.
type window struct {
	data  []byte
	start target.Address
}

// put has fill write some bytes, of which the window may hold only a part.
func (w window) put(a target.Address, size target.Size, fill func([]byte)) {
	switch at := a.Sub(w.start); {
	case a >= w.start && at+size <= target.Size(len(w.data)):
		fill(w.data[at:][:size])
	case a >= w.start && at >= target.Size(len(w.data)), a.Add(size) <= w.start:
	case a >= w.start:
		whole := make([]byte, size)
		fill(whole)
		copy(w.data[at:], whole)
	default:
		whole := make([]byte, size)
		fill(whole)
		copy(w.data, whole[w.start-a:])
	}
}

func (d *Dump) putHeader(object []byte, c *class) {
	switch f := &d.JVM.Format; {
	case f.CompactHeaders:
		binary.LittleEndian.PutUint64(object, uint64(c.Address)<<(64-f.Klasses.Bits))
	default:
		binary.LittleEndian.PutUint32(object[f.AddressSize:], uint32(c.Address))
	}
}

func (d *Dump) putReference(to []byte, id hprof.ID) {
	if d.moved != nil {
		id = cmp.Or(d.moved[id], id)
	}
	switch oops := &d.JVM.Format.Oops; {
	case !d.bounds.Contains(id):
	case oops.Enabled:
		binary.LittleEndian.PutUint32(to, uint32(id.Sub(oops.Base)>>(oops.Shift&63)))
	default:
		binary.LittleEndian.PutUint64(to, uint64(id))
	}
}

// putValue returns what follows the value in its record.
func (d *Dump) putValue(object []byte, s slot, value []byte) []byte {
	to := object[s.offset:]
	switch s.size {
	case 0:
		d.putReference(to, d.file.IDIn(value))
		return value[d.file.IDSize:]
	case 1:
		to[0] = value[0]
	case 2:
		binary.LittleEndian.PutUint16(to, binary.BigEndian.Uint16(value))
	case 4:
		binary.LittleEndian.PutUint32(to, binary.BigEndian.Uint32(value))
	default:
		binary.LittleEndian.PutUint64(to, binary.BigEndian.Uint64(value))
	}
	return value[s.size:]
}

func (d *Dump) putInstance(object []byte, r *hprof.Record, c *class) {
	d.putHeader(object, c)
	values := r.Data
	for _, s := range c.slots {
		values = d.putValue(object, s, values)
	}
	if c.loaderData != nil {
		binary.LittleEndian.PutUint32(object[*c.loaderData:], uint32(d.loaderData[r.ID]))
	} else if c.sizing.Fixed == 0 {
		binary.LittleEndian.PutUint32(object[d.mirrors.Words:], uint32(len(object)/8))
	}
}

func (d *Dump) putArrayHeader(object []byte, r *hprof.Record, c *class) {
	d.putHeader(object, c)
	binary.LittleEndian.PutUint32(object[d.JVM.Format.HeaderSize:], uint32(r.Length))
}

func (d *Dump) putElements(to, from []byte, c *class) {
	unit := int(c.sizing.PerUnit)
	if c.Element != heap.Reference {
		hprof.SwapBytes(to, from, unit)
		return
	}
	for ; len(to) > 0; to, from = to[unit:], from[d.file.IDSize:] {
		d.putReference(to, d.file.IDIn(from))
	}
}

func (d *Dump) putPartOfArray(w window, r *hprof.Record, c *class) {
	w.put(r.ID, d.JVM.Format.HeaderSize+heap.ArrayLengthSize, func(object []byte) { d.putArrayHeader(object, r, c) })
	// Only the elements in the window are converted.
	base, unit, stored := r.ID.Add(c.ArrayBase), int(c.sizing.PerUnit), d.file.SizeOf(c.Element)
	first := int(max(w.start, base)-base) / unit
	end := min(r.Length, (int(max(w.start.Add(target.Size(len(w.data))), base)-base)+unit-1)/unit)
	if first >= end {
		return
	}
	w.put(base.Add(target.Size(first*unit)), target.Size((end-first)*unit), func(elements []byte) {
		d.putElements(elements, r.Data[first*stored:end*stored], c)
	})
}

func (d *Dump) mirrorOf(c *class) []byte {
	object := make([]byte, c.mirrorSize)
	mirror, references := d.boot[heap.MirrorClass], uint32(0)
	d.putHeader(object, mirror)
	for _, l := range c.links {
		if f, found := mirror.linkField(l); found {
			d.putReference(object[f.Offset:], l.to)
		}
	}
	statics := c.statics
	for _, f := range c.fields {
		if f.IsStatic() {
			d.putValue(object, slotOf(f), statics[0])
			if statics = statics[1:]; f.Type.Basic() == heap.Reference {
				references++
			}
		}
	}
	binary.LittleEndian.PutUint32(object[d.mirrors.Class:], uint32(c.Address))
	binary.LittleEndian.PutUint32(object[d.mirrors.Words:], uint32(len(object)/8))
	binary.LittleEndian.PutUint32(object[d.mirrors.StaticReferences:], references)
	return object
}

// linkField returns the field of java.lang.Class that a link stands for, if there is one.
func (c *class) linkField(l link) (heap.Field, bool) {
	for _, f := range c.fields[:len(c.record.Fields)] {
		if f.Name == l.name && f.Type.Basic() == heap.Reference {
			return f, true
		}
	}
	return heap.Field{}, false
}
