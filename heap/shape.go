package heap

import (
	"cmp"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/jsa-tools/jsa/target"
)

// shape is a class as a trace needs it: how big its objects are and where they hold references.
type shape struct {
	sizing Sizing
	// countMask has all bits where the size depends on a count, and otherwise none.
	countMask uint32
	// references is the offsets of the strong references in an instance.
	references []uint32
	// inElement is the offsets of the references in each element of a flat array.
	inElement []target.Size
	role      role
	// roleField is the offset of the field that the role is about.
	roleField target.Size
	// referent is the offset of that field in a java.lang.ref.Reference, and otherwise 0.
	referent     target.Size
	referentKind EdgeKind
	// inherited is the offsets of the fields of an EdgeContext.
	inherited []target.Size
	// tag comes from the name, so it is the same in every capture.
	tag uint8
	// loader indexes Contents.Loaders.
	loader int
	number int
}

// Number returns the index, in Index.Tallies, of a class of a Graph.
func (c *Class) Number() int { return c.number }

// pointerIn reads the address that an object's role is about.
func (h *Heap) pointerIn(class *Class, data []byte) target.Address {
	return target.Address(load(data, class.roleField) & (1<<(8*h.Format.AddressSize) - 1))
}

// count returns the number on which an object's size depends.
func (s *shape) count(data []byte) target.Size {
	return target.Size(uint32(load(data, s.sizing.CountAt)))
}

// length is 0 for what is no array.
func (c *Class) length(data []byte) int {
	if c.IsArray() {
		return int(c.count(data))
	}
	return 0
}

// elements returns the elements of an array.
func (s *shape) elements(array []byte) []byte {
	return array[s.sizing.Fixed:][:s.count(array)*s.sizing.PerUnit]
}

// frames returns the used part of the stack in a chunk.
func (s *shape) frames(chunk []byte) []byte {
	// The saved frame pointer, which compiled code may use for a reference, lies below sp.
	const below = 2
	words := s.count(chunk)
	sp := min(target.Size(uint32(load(chunk, s.roleField))), words)
	if sp == words {
		return nil
	}
	return chunk[s.sizing.Fixed:][(max(sp, below)-below)*wordSize : words*wordSize]
}

// role marks the classes whose objects refer to more than their fields say.
type role uint8

const (
	plainRole role = iota
	objectArrayRole
	// flatArrayRole has references inside its elements.
	flatArrayRole
	// mirrorRole holds static fields, and keeps the class in roleField alive.
	mirrorRole
	// loaderRole keeps the loader's data in roleField alive.
	loaderRole
	// chunkRole holds frames of a virtual thread, from the word that roleField gives.
	chunkRole
	// weakRole has a referent in roleField that a collection would clear. That of a soft or
	// final reference survives one, so it counts among the strong references.
	weakRole
)

// classTable finds every loaded class from the word in an object's header. Its length is a power of two.
type classTable []classSlot

type classSlot struct {
	word  ClassWord
	class *Class
}

func (t classTable) slot(word ClassWord) *classSlot {
	const fibonacciHash = 0x9E3779B97F4A7C15
	mask := uint64(len(t) - 1)
	for i := uint64(word) * fibonacciHash >> 40; ; i++ {
		if s := &t[i&mask]; s.word == word || s.class == nil {
			return s
		}
	}
}

func (t classTable) find(word ClassWord) *Class { return t.slot(word).class }

func (g *Graph) describeClasses() error {
	words := len(g.loaded)
	for _, class := range g.loaded {
		words += len(class.Aliases)
	}
	g.byWord, g.byAddress = make(classTable, 4<<bits.Len(uint(words))), make(map[target.Address]*Class, len(g.loaded))
	for i, class := range g.loaded {
		class.shape = shape{number: i, tag: uint8(crc32.ChecksumIEEE([]byte(class.Name))), loader: g.loaderOf[class.LoaderData]}
		g.byAddress[class.Address], g.loaderOf[class.Address] = class, class.loader
		if !g.enter(class.Address, class) {
			continue
		}
		for _, alias := range class.Aliases {
			g.enter(alias, class)
		}
		if err := g.describe(class); err != nil {
			return err
		}
	}
	return nil
}

// enter reports whether a header can name an address. An abstract class may lie outside the class space, as it has no instances.
func (g *Graph) enter(a target.Address, class *Class) bool {
	word := ClassWord(a)
	if encoding := g.Format.Klasses; encoding.Enabled {
		narrow, err := encoding.Encode(a)
		if err != nil {
			return false
		}
		word = ClassWord(narrow)
	}
	*g.byWord.slot(word) = classSlot{word, class}
	return true
}

func (g *Graph) describe(class *Class) (err error) {
	s := &class.shape
	if s.sizing, err = g.SizingOf(class); err != nil {
		return err
	}
	if s.sizing.PerUnit != 0 {
		s.countMask = math.MaxUint32
	}
	if s.references, err = class.References(); err != nil {
		return err
	}
	// A subclass may declare a field of the same name, so the search starts at the owner.
	offset := func(owner, name string) target.Size {
		field, fieldErr := class.Ancestor(owner).Field(name)
		err = cmp.Or(err, fieldErr)
		return field.Offset
	}
	const reference = "java.lang.ref.Reference"
	switch {
	case class.Flat != nil:
		if s.inElement, err = g.referencesIn(class.Flat); len(s.inElement) > 0 {
			s.role = flatArrayRole
		}
	case class.Element == Reference:
		s.role = objectArrayRole
	case class.Name == MirrorClass:
		s.role, s.roleField = mirrorRole, g.mirrors.Class
	case class.Name == ChunkClass && g.contents.Guesser != nil:
		s.role, s.roleField = chunkRole, offset(ChunkClass, "sp")
	case class.Extends(LoaderClass):
		s.role, s.roleField = loaderRole, offset(LoaderClass, "loader_data")
	case class.Extends(ThreadClass):
		for _, name := range []string{"contextClassLoader", "inheritedAccessControlContext"} {
			if field, err := class.Ancestor(ThreadClass).Field(name); err == nil {
				s.inherited = append(s.inherited, field.Offset)
			}
		}
	case class.Extends(reference):
		at := Offsets{Of: class.Ancestor(reference)}
		referent := at.Find("referent", Reference)
		s.references = append(slices.Clone(s.references), uint32(at.Find("next", Reference)), uint32(at.Find("discovered", Reference)), uint32(referent))
		err = at.Err
		slices.Sort(s.references)
		s.references = slices.Compact(s.references)
		s.referent, s.referentKind = referent, referentKind(class)
		if s.referentKind == EdgeWeak || s.referentKind == EdgePhantom {
			s.role, s.roleField = weakRole, referent
			s.references = slices.DeleteFunc(s.references, func(at uint32) bool { return at == uint32(referent) })
		}
	}
	return err
}

func referentKind(class *Class) EdgeKind {
	switch {
	case class.Extends("java.lang.ref.WeakReference"):
		return EdgeWeak
	case class.Extends("java.lang.ref.PhantomReference"):
		return EdgePhantom
	case class.Extends("java.lang.ref.SoftReference"):
		return EdgeSoft
	case class.Extends("java.lang.ref.FinalReference"):
		return EdgeFinal
	}
	return EdgeStrong
}
