package heap

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/jsa-tools/jsa/target"
)

// Contents is what it takes to follow references at large.
type Contents struct {
	// Used is the memory that holds objects, in ascending order, and Bytes has it in this process.
	Used  []target.Range
	Bytes target.Viewer
	// Roots has the sets of the kind RootWeak only if an Index of the scope Weak is wanted.
	Roots []RootSet
	// Loaders starts with the boot loader.
	Loaders []LoaderRoots
	// Moving is set where a stored reference may name an old copy, so that each must go through Source.Resolve.
	Moving bool
	// Archive is where classes lie that objects may name though they are not loaded. Such objects are left out.
	Archive target.Range
	// Dangling is set where a reference may name an object that the source has left out. That is then no sign of damage.
	Dangling bool
	// Guesser is needed where some roots are not exact. Without it, the frames in stack chunks hold nothing.
	Guesser Guesser
	// Sweep calls visit with every object, garbage included, for as long as that returns true. It returns how many
	// stretches of memory it could not finish. It is nil where garbage cannot be found.
	Sweep func(g *Graph, visit func(Object) bool) (unfinished int)
}

// Guesser finds the references among the words of a stack.
type Guesser interface {
	// Guess appends what a word could refer to. The set is nil for a word of a stack chunk.
	Guess(word uint64, set *RootSet, found []target.Address) []target.Address
	// Confirm returns the guesses at which an object starts, apart from those that known has already.
	Confirm(guesses []target.Address, known *Index) []target.Address
	// MovedTo returns where an object went, if only the bytes that it left seem to lie at an address, and else the address.
	// For a word of a Fleeting set, Guess gives both.
	MovedTo(a target.Address) target.Address
	// MayBeStale reports whether an object that only a running thread's registers name may be an old copy.
	MayBeStale(g *Graph, a target.Address) bool
}

// Scope says which objects an Index has.
type Scope uint8

// The scopes. Each includes those before it.
const (
	// Live is what a full collection would keep, so what soft references and finalizers hold too.
	Live Scope = iota
	// Weak adds what only weak references reach, and the classes that could be unloaded.
	Weak
	// All adds the garbage.
	All
)

// Graph is a heap whose bytes and roots are at hand. It is safe for concurrent use.
type Graph struct {
	*Heap
	// Room, if it is set before there is an Index, takes the large tables.
	Room Room

	contents Contents
	image    *image
	place    ClassWordPlace
	oops     Encoding
	// padding is the alignment less one.
	padding target.Size
	mirrors MirrorLayout
	// loaded is in the order of the classes' numbers.
	loaded    []*Class
	byWord    classTable
	byAddress map[target.Address]*Class
	// loaderOf takes the address of a loader's data or of a class to an index of Contents.Loaders.
	loaderOf map[target.Address]int

	indexLock sync.Mutex
	indexes   [All + 1]*Index
}

// NewGraph may be called once for a heap, before that is shared between goroutines.
func NewGraph(h *Heap, contents Contents) (*Graph, error) {
	g := &Graph{
		Heap: h, contents: contents, image: newImage(contents.Bytes, contents.Used), place: h.Format.ClassWordPlace(), oops: h.Format.Oops, padding: h.Format.Alignment - 1,
		loaderOf: map[target.Address]int{},
	}
	var err error
	if g.mirrors, err = h.source.Mirrors(); err != nil {
		return nil, err
	}
	if g.loaded, err = h.Classes(); err != nil {
		return nil, err
	}
	for i, loader := range contents.Loaders {
		g.loaderOf[loader.Address] = i
	}
	if err := g.describeClasses(); err != nil {
		return nil, err
	}
	for i := range contents.Roots {
		if set := &contents.Roots[i]; set.Remounting {
			set.Words = append(set.Words, g.chunkWords(set)...)
		}
	}
	h.graph = g
	return g, nil
}

// Index finds the objects of a scope, the first time that it is asked.
func (g *Graph) Index(ctx context.Context, scope Scope) (*Index, error) {
	g.indexLock.Lock()
	defer g.indexLock.Unlock()
	return g.index(ctx, scope)
}

func (g *Graph) index(ctx context.Context, scope Scope) (ix *Index, err error) {
	switch {
	case g.indexes[scope] != nil:
		return g.indexes[scope], nil
	case scope == Live:
		ix = g.emptyIndex(scope)
		ix.trace(ctx)
	case scope == Weak:
		live, err := g.index(ctx, Live)
		if err != nil {
			return nil, err
		}
		ix = live.clone(scope)
		ix.live = live
		ix.traceWeak(ctx)
	case g.contents.Sweep == nil:
		return nil, target.Errorf(target.ErrUnsupported, "the garbage in this heap cannot be found")
	default:
		ix = g.emptyIndex(scope)
		stage := Watch(ctx)
		ix.unfinished = g.contents.Sweep(g, func(o Object) bool {
			ix.marks.Set(g.image.locate(o.Address).word(o.Address))
			ix.tallies[o.Class.number].add(o.Size)
			return stage.Step()
		})
	}
	if err := GaveUp(ctx); err != nil {
		ix.memory.release()
		return nil, err
	}
	if ix.Len() == 0 && ix.Missing > 0 {
		return nil, NoObjects(target.Errorf(target.ErrUnreadable, "%d bytes of it cannot be read", ix.Missing))
	}
	if ix.Len() == 0 {
		return nil, NoObjects(ix.Damage())
	}
	ix.findMirrors()
	g.indexes[scope] = ix
	return ix, nil
}

// At decodes the header at an address. It returns null where the bytes are not at hand, or are no object of a loaded class.
func (g *Graph) At(a target.Address) Object {
	if in := g.image.locate(a); in != nil {
		return g.objectAt(in, a)
	}
	return Object{}
}

// BytesFrom returns the used memory from an aligned address on, as far as it is in one piece.
func (g *Graph) BytesFrom(a target.Address) []byte {
	if in := g.image.locate(a); in != nil {
		return in.data[a-in.Start:]
	}
	return nil
}

// ClassAt returns the loaded class with an address, or nil.
func (g *Graph) ClassAt(a target.Address) *Class { return g.byAddress[a] }

func (g *Graph) objectAt(in *area, a target.Address) Object {
	class, data := g.decode(in, a)
	if class == nil {
		return Object{}
	}
	return Object{Address: a, Class: class, Size: target.Size(len(data)), Length: class.length(data), data: data, origin: &g.plain}
}

// decode checks the header at an address in an area, and returns exactly the object's bytes. The class is nil if there is no object.
func (g *Graph) decode(in *area, a target.Address) (*Class, []byte) {
	data := in.data[a-in.Start:]
	return g.measure(data, load(data, g.place.Offset))
}

// measure is decode for the bytes from an object's start on, and the word among them that has its class.
func (g *Graph) measure(data []byte, header uint64) (*Class, []byte) {
	class := g.byWord.find(g.place.Extract(header))
	if class == nil {
		return nil, nil
	}
	// Arrays and instances come in no order, so a branch between them would be mispredicted.
	count := uint32(load(data, class.sizing.CountAt)) & class.countMask
	size := (class.sizing.Fixed + target.Size(count)*class.sizing.PerUnit + g.padding) &^ g.padding
	if int32(count) < 0 || class.sizing.bitsPerUnit != 0 {
		size = class.sizing.Size(count, g.Format.Alignment)
	}
	if size > target.Size(len(data)) || size < class.InstanceSize {
		return nil, nil
	}
	return class, data[:size]
}

// isArchived reports whether the header at an address names an archived class.
func (g *Graph) isArchived(in *area, a target.Address) bool {
	return g.contents.Archive.Contains(g.Format.Klass(g.place.Extract(load(in.data[a-in.Start:], g.place.Offset))))
}

// LeadsToObjects reports whether each field of an object is null or names an object.
func (g *Graph) LeadsToObjects(o Object) bool {
	for _, at := range o.Class.references {
		if to := g.reference(o.data[at:]); to != 0 && g.At(to).IsNull() {
			return false
		}
	}
	return true
}

// unresolved stands for a reference whose forwarding could not be read. No object is there.
const unresolved target.Address = 1

// reference decodes the reference that starts p.
func (g *Graph) reference(p []byte) target.Address {
	if word := g.stored(p); word != 0 {
		return g.decodeStored(word)
	}
	return 0
}

// stored returns the reference that starts p, undecoded.
func (g *Graph) stored(p []byte) uint64 {
	if g.oops.Enabled {
		return uint64(binary.LittleEndian.Uint32(p))
	}
	return binary.LittleEndian.Uint64(p)
}

// decodeStored is for a reference that is not null.
func (g *Graph) decodeStored(word uint64) target.Address {
	word = uint64(g.oops.Base) + word<<(g.oops.Shift&63)
	if g.contents.Moving {
		return g.follow(word)
	}
	return target.Address(word)
}

// follow decodes a full-width reference.
func (g *Graph) follow(word uint64) target.Address {
	a, err := g.resolve(word)
	if err != nil {
		return unresolved
	}
	return a
}

// statics returns the static references in a mirror, which follow the fields of java.lang.Class.
func (g *Graph) statics(class *Class, mirror []byte) []byte {
	rest := mirror[class.InstanceSize:]
	size := target.Size(uint32(load(mirror, g.mirrors.StaticReferences))) * g.Format.Oops.Size
	return rest[:min(size, target.Size(len(rest)))]
}

// chunkWords returns all words of the stack chunks that a set of roots names, or whose continuations it names.
func (g *Graph) chunkWords(set *RootSet) (words []uint64) {
	seen := map[target.Address]bool{}
	visit := func(a target.Address) Object {
		o := g.At(a)
		if o.Class != nil && o.Class.role == chunkRole && !seen[a] {
			seen[a] = true
			for stack := o.data[o.Class.sizing.Fixed:]; len(stack) >= int(wordSize); stack = stack[wordSize:] {
				words = append(words, binary.LittleEndian.Uint64(stack))
			}
		}
		return o
	}
	for _, word := range set.Words {
		for _, a := range g.contents.Guesser.Guess(word, set, nil) {
			if o := visit(a); o.Class.Extends(ContinuationClass) {
				for _, at := range o.Class.references {
					visit(g.reference(o.data[at:]))
				}
			}
		}
	}
	return words
}
