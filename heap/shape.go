package heap

import (
	"math/bits"
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// shape is a class as a trace needs it: how big its objects are and where they hold references.
type shape struct {
	word   hotspot.ClassWord
	sizing sizing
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
	// loader indexes Graph.loaders.
	loader int
	// number indexes shapes.all.
	number int
	class  *hotspot.Class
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
	// loaderRole keeps the ClassLoaderData in roleField alive.
	loaderRole
	// chunkRole holds frames of a virtual thread, from the word that roleField gives.
	chunkRole
	// weakRole has a referent in roleField that a collection would clear. That of a soft or
	// final reference survives one, so it counts among the strong references.
	weakRole
)

// shapes finds the shape of every loaded class from the word in an object's header.
type shapes struct {
	all   []*shape
	slots []*shape
}

func spread(word hotspot.ClassWord) uint64 { return uint64(word) * fibonacciHash >> 40 }

func (s *shapes) find(word hotspot.ClassWord) *shape {
	mask := uint64(len(s.slots) - 1)
	for i := spread(word) & mask; ; i = (i + 1) & mask {
		if found := s.slots[i]; found == nil || found.word == word {
			return found
		}
	}
}

func (h *Heap) readShapes(classes []*hotspot.Class, loaderIndex map[target.Address]int) (shapes, error) {
	words := len(classes)
	for _, class := range classes {
		words += len(class.Aliases)
	}
	table := shapes{slots: make([]*shape, 4<<bits.Len(uint(words)))}
	for _, class := range classes {
		s := &shape{class: class, loader: loaderIndex[class.LoaderData], number: len(table.all)}
		var named bool
		if s.word, named = h.classWord(class.Address); !named {
			continue
		}
		if err := h.describe(s); err != nil {
			return shapes{}, err
		}
		table.insert(s)
		table.all = append(table.all, s)
		for _, klass := range class.Aliases {
			alias := *s
			if alias.word, named = h.classWord(klass); named {
				table.insert(&alias)
			}
		}
	}
	return table, nil
}

// classWord returns how a header names a Klass. An abstract class may lie outside the class space, as it has no instances.
func (h *Heap) classWord(klass target.Address) (_ hotspot.ClassWord, named bool) {
	if encoding := h.VM.Format.Klasses; encoding.Enabled {
		narrow, err := encoding.Encode(klass)
		return hotspot.ClassWord(narrow), err == nil
	}
	return hotspot.ClassWord(klass), true
}

func (s *shapes) insert(shape *shape) {
	mask := uint64(len(s.slots) - 1)
	i := spread(shape.word) & mask
	for s.slots[i] != nil {
		i = (i + 1) & mask
	}
	s.slots[i] = shape
}

func (h *Heap) describe(s *shape) (err error) {
	class := s.class
	if s.sizing, err = h.sizingOf(class); err != nil {
		return err
	}
	if s.references, err = h.VM.ReferenceOffsets(class); err != nil {
		return err
	}
	// A subclass may declare a field of the same name, so the search starts at the owner.
	offset := func(owner, name string) target.Size {
		c := class
		for c.Name != owner {
			c = c.Super
		}
		field, fieldErr := h.VM.FindField(c, name)
		if err == nil {
			err = fieldErr
		}
		return field.Offset
	}
	const loader, reference = "java.lang.ClassLoader", "java.lang.ref.Reference"
	switch {
	case class.Flat != nil:
		if s.inElement, err = h.referencesIn(class.Flat); len(s.inElement) > 0 {
			s.role = flatArrayRole
		}
	case class.Element == hotspot.Reference:
		s.role = objectArrayRole
	case class.Name == mirrorClassName:
		s.role, s.roleField = mirrorRole, offset(mirrorClassName, "klass")
	case class.Name == chunkClassName:
		s.role, s.roleField = chunkRole, offset(chunkClassName, "sp")
	case class.Extends(loader):
		s.role, s.roleField = loaderRole, offset(loader, "loader_data")
	case class.Extends(reference):
		referent := offset(reference, "referent")
		s.references = append(s.references, uint32(offset(reference, "next")), uint32(offset(reference, "discovered")), uint32(referent))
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

func referentKind(class *hotspot.Class) EdgeKind {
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
