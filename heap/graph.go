package heap

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Graph is all that it takes, beside the bytes of the used heap, to follow references at large:
// classes, roots and forwarding. It is read while the JVM is stopped, and used afterwards on a copy.
type Graph struct {
	// Roots says which could not be read. With any such, a trace is partial.
	Roots *hotspot.Roots

	heap      *Heap
	collector collector
	format    hotspot.Format
	place     hotspot.ClassWordPlace
	// moving is set where a stored reference may name an old copy.
	moving  bool
	rules   *sizeRules
	spans   []span
	shapes  shapes
	classes []*hotspot.Class
	stale   staleThreads
	weak    bool

	loaders []hotspot.LoaderData
	// loaderOf takes the address of a ClassLoaderData or of a Klass to an index of loaders.
	loaderOf map[target.Address]int
	archive  target.Range

	image *image
}

// ReadGraph reads a stopped JVM's classes and roots. With weak, a trace will also count what
// only weak references reach, and the classes that could be unloaded.
func (h *Heap) ReadGraph(weak bool) (*Graph, error) {
	vm := h.VM
	g := &Graph{heap: h, format: vm.Format, place: vm.Format.ClassWordPlace(), moving: !Walkable(h.VM.Collector), weak: weak, loaderOf: map[target.Address]int{}}
	var err error
	if g.collector, err = h.collector(); err != nil {
		return nil, err
	}
	if g.spans, err = h.spans(); err != nil {
		return nil, err
	}
	if g.rules, err = h.sizes(); err != nil {
		return nil, err
	}
	if g.Roots, err = vm.Roots(weak); err != nil {
		return nil, err
	}
	if g.archive, err = vm.Archive(); err != nil {
		return nil, err
	}
	classes, err := vm.Classes()
	if err != nil {
		return nil, err
	}
	g.classes = classes
	if g.loaders, err = vm.Loaders(classes); err != nil {
		return nil, err
	}
	for i, loader := range g.loaders {
		g.loaderOf[loader.Address] = i
	}
	if g.shapes, err = h.readShapes(classes, g.loaderOf); err != nil {
		return nil, err
	}
	for _, class := range classes {
		g.loaderOf[class.Address] = g.loaderOf[class.LoaderData]
	}
	r := vm.Reader()
	if z := h.coloured(); z != nil {
		z.retain(r)
	}
	if z, ok := g.collector.(*generationalZGC); ok {
		g.stale = z.staleThreads(g.Roots.Sets)
	}
	return g, r.Err()
}

// open gets at the heap's bytes, which the target must hold by now.
func (g *Graph) open() error {
	if g.image != nil {
		return nil
	}
	viewer, ok := g.heap.VM.Target.(target.Viewer)
	if !ok {
		return errors.New("a trace needs a capture of the heap, not the running JVM")
	}
	used, err := g.heap.Used()
	g.image = newImage(viewer, used)
	if err == nil {
		err = g.Roots.Finish()
	}
	for i, set := range g.Roots.Sets {
		if set.Remounting {
			g.Roots.Sets[i].Words = append(set.Words, g.chunkWords(set)...)
		}
	}
	return err
}

// chunkWords returns all words of the stack chunks that a set of roots names, or whose continuations it names.
func (g *Graph) chunkWords(set hotspot.RootSet) (words []uint64) {
	seen := map[target.Address]bool{}
	visit := func(a target.Address) (n node) {
		if in := g.image.locate(a); in != nil {
			n = g.nodeAt(in, a)
		}
		if n.shape != nil && n.role == chunkRole && !seen[a] {
			seen[a] = true
			for stack := n.data[n.sizing.fixed:]; len(stack) >= int(wordSize); stack = stack[wordSize:] {
				words = append(words, binary.LittleEndian.Uint64(stack))
			}
		}
		return n
	}
	for _, word := range set.Words {
		for _, a := range g.rootGuesses(set, word, nil) {
			if n := visit(a); n.shape != nil && n.class.Extends(hotspot.ContinuationClass) {
				for _, at := range n.references {
					visit(g.reference(n.data[at:]))
				}
			}
		}
	}
	return words
}

// node is an object in the image.
type node struct {
	*shape
	// data is exactly the object's bytes.
	data []byte
}

// nodeAt checks and decodes the header at an address in an area. The shape is nil if there is no object.
func (g *Graph) nodeAt(in *area, a target.Address) node {
	data := in.data[a-in.Start:]
	s := g.shapes.find(g.place.Extract(load(data, g.place.Offset)))
	if s == nil {
		return node{}
	}
	size := s.sizing.fixed
	if s.sizing.perUnit != 0 {
		size = s.sizing.size(uint32(load(data, s.sizing.countAt)), g.format.Alignment)
	}
	if size > target.Size(len(data)) || size < s.class.InstanceSize {
		return node{}
	}
	return node{s, data[:size]}
}

// isDormant reports whether the header at an address names an archived class that is not loaded.
func (g *Graph) isDormant(in *area, a target.Address) bool {
	return g.archive.Contains(g.format.Klass(g.place.Extract(load(in.data[a-in.Start:], g.place.Offset))))
}

// unresolved stands for a reference whose forwarding could not be read. No object is there.
const unresolved target.Address = 1

// reference decodes the reference that starts p.
func (g *Graph) reference(p []byte) target.Address {
	var word uint64
	if oops := &g.format.Oops; !oops.Enabled {
		word = binary.LittleEndian.Uint64(p)
	} else if narrow := binary.LittleEndian.Uint32(p); narrow != 0 {
		word = uint64(oops.Base) + uint64(narrow)<<(oops.Shift&63)
	}
	if word == 0 || !g.moving {
		return target.Address(word)
	}
	return g.resolve(word)
}

// resolve decodes a full-width reference.
func (g *Graph) resolve(word uint64) target.Address {
	if word == 0 {
		return 0
	}
	a, err := g.collector.resolve(word)
	if err != nil {
		return unresolved
	}
	return a
}

// statics returns the static references in a mirror, which follow the fields of java.lang.Class.
func (g *Graph) statics(mirror node) []byte {
	rest := mirror.data[mirror.class.InstanceSize:]
	size := target.Size(uint32(load(mirror.data, g.rules.staticReferences))) * g.format.Oops.Size
	return rest[:min(size, target.Size(len(rest)))]
}

// elements returns the references in an object array.
func (g *Graph) elements(array node) []byte {
	return array.data[array.sizing.fixed:][:target.Size(uint32(load(array.data, array.sizing.countAt)))*array.sizing.perUnit]
}

// frames returns the used part of the stack in a chunk.
func (g *Graph) frames(chunk node) []byte {
	// The saved frame pointer, which compiled code may use for a reference, lies below sp.
	const below = 2
	words := target.Size(uint32(load(chunk.data, chunk.sizing.countAt)))
	sp := min(target.Size(uint32(load(chunk.data, chunk.roleField))), words)
	if sp == words {
		return nil
	}
	return chunk.data[chunk.sizing.fixed:][(max(sp, below)-below)*wordSize : words*wordSize]
}

// rootGuesses returns what a word of an inexact set of roots could refer to. It overwrites scratch.
func (g *Graph) rootGuesses(set hotspot.RootSet, word uint64, scratch []target.Address) []target.Address {
	found := g.guesses(word, set.Raw, scratch[:0])
	if g.stale.moved(set.Thread, word) {
		return slices.Delete(found, 0, 1)
	}
	return found
}

// guesses appends what a word of unknown meaning could refer to. Where narrow is set, either half may be a compressed reference.
func (g *Graph) guesses(word uint64, narrow bool, found []target.Address) []target.Address {
	found = g.collector.guess(word, found)
	if oops := g.format.Oops; narrow && oops.Enabled {
		found = g.collector.guess(uint64(oops.Decode(hotspot.Narrow(word))), found)
		found = g.collector.guess(uint64(oops.Decode(hotspot.Narrow(word>>32))), found)
	}
	return found
}
