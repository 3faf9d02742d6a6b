// Package heaptest builds a heap without a JVM, so that a test of an analysis sets up its case in a few lines.
// Beside the bytes a Builder keeps a plain record of each object, from which it answers by brute force.
// It panics if it is misused.
package heaptest

import (
	"encoding/binary"
	"strconv"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Mode is a kind of JVM. Before release 9 a String has a char[].
type Mode struct {
	Name    string
	Format  heap.Format
	Release int
}

const (
	wordSize    target.Size    = 8
	handleBase  target.Address = 0x1000_0000
	loaderBase  target.Address = 0x2000_0000
	threadBase  target.Address = 0x3000_0000
	methodBase  target.Address = 0x4000_0000
	heapBase    target.Address = 0x7_0000_0000
	classBase   target.Address = 0x8_0000_0000
	classShift                 = 10
	compactBits                = 22
)

var (
	narrow = heap.Encoding{Enabled: true, Size: 4, Shift: 3, Bits: 32}
	wide   = heap.Encoding{Size: wordSize}

	// Compressed has narrow references and class pointers.
	Compressed = Mode{"compressed", heap.Format{
		AddressSize: wordSize, Alignment: wordSize, HeaderSize: 12, Oops: narrow,
		Klasses: heap.Encoding{Enabled: true, Size: 4, Base: classBase, Bits: 32},
	}, 17}
	// Plain compresses nothing.
	Plain = Mode{"plain", heap.Format{AddressSize: wordSize, Alignment: wordSize, HeaderSize: 16, Oops: wide, Klasses: wide}, 8}
	// Compact has the class in the mark word.
	Compact = Mode{"compact", heap.Format{
		AddressSize: wordSize, Alignment: wordSize, HeaderSize: 8, Oops: narrow, CompactHeaders: true, RelaxedArrayBase: true,
		Klasses: heap.Encoding{Enabled: true, Size: 4, Base: classBase, Shift: classShift, Bits: compactBits},
	}, 25}

	modes = []Mode{Compressed, Plain, Compact}
)

// Builder is a heap in the making. An object is its address, and garbage until something refers to it.
type Builder struct {
	Mode
	// Objects is in order of address.
	Objects []*Object
	// Memory is the bytes of the objects, and of the gaps between them. A test may damage it.
	Memory []byte

	byAddress map[target.Address]*Object
	used      []target.Range
	handles   []byte
	classes   []*heap.Class
	loaders   []*Loader
	roots     []heap.RootSet
	methods   []string
	threads   []heap.Handle
	moves     map[target.Address]target.Address
}

// Object is the record of what has been built at an address.
type Object struct {
	Address target.Address
	Class   *heap.Class
	Size    target.Size
	Length  int
	// Mirrors is the class that a java.lang.Class stands for.
	Mirrors *heap.Class
	// Links is what its fields, static fields or elements refer to.
	Links []Link
	// data is the loader that a mirror or a ClassLoader keeps alive.
	data *Loader
}

// Link is a reference in an object.
type Link struct {
	To     target.Address
	Kind   heap.EdgeKind
	Offset target.Size
	// Via is a field's name, Class.FIELD for a static one, or an [index].
	Via string
}

// New returns a heap that has only the classes Object and Class. It loads those of the JDK as they are named.
func New(mode Mode) *Builder {
	b := &Builder{Mode: mode, byAddress: map[target.Address]*Object{}, used: []target.Range{{Start: heapBase, End: heapBase}}}
	boot := b.addLoader(0)
	object := boot.layOut(objectClass, nil, nil)
	mirror := boot.layOut(heap.MirrorClass, object, mirrorFields)
	boot.addMirror(object)
	boot.addMirror(mirror)
	return b
}

// Each runs a subtest with a new Builder for each mode.
func Each(t *testing.T, test func(*testing.T, *Builder)) {
	for _, mode := range modes {
		t.Run(mode.Name, func(t *testing.T) { test(t, New(mode)) })
	}
}

// At returns the record of an object, or nil.
func (b *Builder) At(a target.Address) *Object { return b.byAddress[a] }

// SizeOf adds up the sizes of objects.
func (b *Builder) SizeOf(objects ...target.Address) (sum target.Size) {
	for _, a := range objects {
		sum += b.At(a).Size
	}
	return sum
}

// Gap leaves some words unused, so that the next object starts a new range.
func (b *Builder) Gap(words int) {
	b.Memory = append(b.Memory, make([]byte, words*int(wordSize))...)
	top := heapBase.Add(target.Size(len(b.Memory)))
	b.used = append(b.used, target.Range{Start: top, End: top})
}

func (b *Builder) allocate(c *heap.Class, size target.Size) *Object {
	last := &b.used[len(b.used)-1]
	o := &Object{Address: last.End, Class: c, Size: size.AlignUp(b.Format.Alignment)}
	b.Memory, last.End = append(b.Memory, make([]byte, o.Size)...), last.End.Add(o.Size)
	b.Objects, b.byAddress[o.Address] = append(b.Objects, o), o
	place := b.Format.ClassWordPlace()
	b.store(o.Address.Add(place.Offset), wordSize, encode(b.Format.Klasses, c.Address)<<place.Shift)
	return o
}

func encode(e heap.Encoding, a target.Address) uint64 {
	if !e.Enabled {
		return uint64(a)
	}
	return uint64(must(e.Encode(a)))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (b *Builder) store(a target.Address, width target.Size, bits uint64) {
	var word [wordSize]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(b.Memory[a-heapBase:][:width], word[:])
}

func (b *Builder) link(o *Object, l Link) {
	b.store(o.Address.Add(l.Offset), b.Format.Oops.Size, encode(b.Format.Oops, l.To))
	for i, old := range o.Links {
		if !o.Class.IsArray() && old.Offset == l.Offset {
			o.Links = append(o.Links[:i], o.Links[i+1:]...)
			break
		}
	}
	if l.To != 0 {
		o.Links = append(o.Links, l)
	}
}

// New makes an instance of the class with a name. Its reference fields get the values, inherited fields first.
func (b *Builder) New(class string, values ...target.Address) target.Address {
	return b.Instance(b.Named(class), values...)
}

// Instance is New for a class whose name may not be unique.
func (b *Builder) Instance(c *heap.Class, values ...target.Address) target.Address {
	o := b.allocate(c, c.InstanceSize)
	for i, f := range c.Members.(*members).references[:len(values)] {
		b.set(o, f, values[i])
	}
	return o.Address
}

func (b *Builder) field(o *Object, name string) heap.Field {
	if o.Mirrors != nil && o.Mirrors.Has(name) {
		return must(o.Mirrors.Field(name))
	}
	return must(o.Class.Field(name))
}

// Set changes a reference field, or a static one if the object is a mirror.
func (b *Builder) Set(a target.Address, field string, to target.Address) {
	b.set(b.At(a), b.field(b.At(a), field), to)
}

func (b *Builder) set(o *Object, f heap.Field, to target.Address) {
	l := Link{To: to, Offset: f.Offset, Via: f.Name}
	if f.IsStatic() {
		l.Kind, l.Via = heap.EdgeStatic, f.DeclaredIn.Name+"."+f.Name
	} else if f.DeclaredIn.Name == referenceClass && f.Name == "referent" {
		for name, kind := range referentKinds {
			if o.Class.Extends(name) {
				l.Kind = kind
			}
		}
	}
	b.link(o, l)
}

// SetBits is Set for a primitive field. It returns the object.
func (b *Builder) SetBits(a target.Address, field string, bits int64) target.Address {
	f := b.field(b.At(a), field)
	b.store(a.Add(f.Offset), b.Format.FieldSize(f), uint64(bits))
	return a
}

func (b *Builder) array(class string, length int) *Object {
	c := b.Named(class)
	o := b.allocate(c, c.ArrayBase+target.Size(length)*b.Format.ElementSize(c))
	o.Length = length
	b.store(o.Address.Add(b.Format.HeaderSize), heap.ArrayLengthSize, uint64(length))
	return o
}

// Array makes an Object[].
func (b *Builder) Array(elements ...target.Address) target.Address {
	return b.arrayOf(objectClass, len(elements), elements)
}

func (b *Builder) arrayOf(element string, length int, elements []target.Address) target.Address {
	o := b.array("[L"+element+";", length)
	for i, to := range elements {
		b.link(o, Link{To: to, Offset: o.Class.ArrayBase + target.Size(i)*b.Format.Oops.Size, Via: "[" + strconv.Itoa(i) + "]"})
	}
	return o.Address
}

// Primitives makes an array of a primitive type, from the bits of its elements.
func (b *Builder) Primitives(t heap.BasicType, elements ...int64) target.Address {
	o, width := b.array("["+string(rune(t)), len(elements)), b.Format.SizeOf(t)
	for i, bits := range elements {
		b.store(o.Address.Add(o.Class.ArrayBase+target.Size(i)*width), width, uint64(bits))
	}
	return o.Address
}

// Bytes makes a byte[] of zeros.
func (b *Builder) Bytes(length int) target.Address { return b.array("[B", length).Address }
