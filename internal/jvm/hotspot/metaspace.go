package hotspot

import (
	"cmp"
	"maps"
	"slices"
	"sort"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Metaspace is the memory that describes classes, the class space included and the CDS archive not.
type Metaspace struct {
	// Used is as the JVM's memory pool counts it, which before JDK 16 is with the headers of chunks.
	Used target.Size
	// Loaders is keyed by the address of a ClassLoaderData. A hidden class may have one of its own.
	Loaders map[target.Address]LoaderSpace
	// Reserved is the address ranges that chunks are cut from, in order.
	Reserved []target.Range
}

// LoaderSpace is the metaspace of one ClassLoaderData: what it has filled, and what its chunks take.
type LoaderSpace struct{ Used, Committed target.Size }

// metaspaceLayout is the way from a ClassLoaderData to its chunks, none of which HotSpot exports.
type metaspaceLayout struct {
	// space counts from the loader. It points to two arenas in a row: the second is that of the class space.
	space, arenas target.Size
	// An arena has the heads of some lists of chunks in a row.
	heads target.Size
	lists int
	// header is 0 where a chunk is described outside its memory.
	header target.Size
	// reserved is where a node has its start, and then its size.
	reserved target.Size
	// since is set where a trial cannot tell a layout from the next.
	since int
}

// metaspaceLayouts are tried in turn on the boot loader.
var metaspaceLayouts = []metaspaceLayout{
	{space: 8, arenas: 16, heads: 24, lists: 1, reserved: 8},                                  // 17 to 21, and from 24
	{space: 8, arenas: 16, heads: 16, lists: 1, reserved: 8},                                  // 22 and 23
	{space: 8, arenas: 16, heads: 16, lists: 1, header: 64, reserved: 16},                     // 11
	{space: 16, heads: 16, lists: 4, header: 48, reserved: 24, since: sinceLongerChunkHeader}, // 10
	{space: 16, heads: 16, lists: 4, header: 40, reserved: 24},                                // 8 and 9
}

// The words of a chunk's header, and of a description outside the chunk.
const (
	headerWords, headerNext, headerNode, headerTop               = 0, 1, 3, 4
	outerStart, outerUsedWords, outerWords, outerNode, outerNext = 0, 1, 2, 4, 6
)

const (
	maxLoaderData   = 1 << 22
	maxMetaChunks   = 1 << 24
	maxMetaNodes    = 1 << 16
	maxMetaNodeSize = 1 << 36
)

type metaspaceEntries struct {
	First  vmstructs.Static `vm:"ClassLoaderDataGraph::_head" kind:"pointer"`
	Next   vmstructs.Field  `vm:"ClassLoaderData::_next" kind:"pointer"`
	Loader vmstructs.Field  `vm:"ClassLoaderData::_class_loader" kind:"pointer|handle"`
	Newest vmstructs.Field  `vm:"ClassLoaderData::_klasses,optional" kind:"pointer"`
}

// Metaspace walks the chunks of every loader. Each must lie in its node, and one must hold the loader's newest class.
// The JVM may be running: cached pages of different ages then disagree, so a walk that fails is repeated without them.
func (vm *VM) Metaspace() (m *Metaspace, err error) {
	for _, mem := range []target.Memory{vm.mem, vm.Target, vm.Target} {
		if m, err = vm.metaspaceIn(mem); err == nil {
			break
		}
	}
	return m, err
}

func (vm *VM) metaspaceIn(mem target.Memory) (*Metaspace, error) {
	r := vm.Reader()
	e, klass := bind[metaspaceEntries](vm, r), vm.klass(r)
	boot := r.Pointer(r.StaticPointer(klass.Object), klass.LoaderData)
	if r.Err() != nil {
		return nil, r.Err()
	}
	for _, layout := range metaspaceLayouts {
		if trial := vm.walkMetaspace(mem, e, layout); vm.Version.Feature >= layout.since && trial.loader(boot).Used > 0 && trial.r.Err() == nil {
			return vm.walkMetaspace(mem, e, layout).all(boot)
		}
	}
	return nil, target.Errorf(target.ErrUnsupported, "cannot find the metaspace of class loaders in this JVM")
}

// Committed returns how much of the reserved ranges can be written, free chunks included.
func (m *Metaspace) Committed(mappings []target.Mapping) (sum target.Size) {
	for _, mapping := range mappings {
		for i := m.firstEndingAfter(mapping.Start); mapping.Writable && i < len(m.Reserved) && m.Reserved[i].Start < mapping.End; i++ {
			sum += min(mapping.End, m.Reserved[i].End).Sub(max(mapping.Start, m.Reserved[i].Start))
		}
	}
	return sum
}

func (m *Metaspace) firstEndingAfter(a target.Address) int {
	return sort.Search(len(m.Reserved), func(i int) bool { return m.Reserved[i].End > a })
}

type metaspaceWalk struct {
	metaspaceLayout
	r          *vmstructs.Reader
	e          metaspaceEntries
	arenaCount int
	chunks     int64
	nodes      map[target.Address]target.Range
	// archived holds the classes that were in no chunk of their loader.
	archived []target.Address
}

func (vm *VM) walkMetaspace(mem target.Memory, e metaspaceEntries, layout metaspaceLayout) *metaspaceWalk {
	w := &metaspaceWalk{metaspaceLayout: layout, r: vmstructs.NewReader(mem, 8), e: e, arenaCount: 1, nodes: map[target.Address]target.Range{}}
	if vm.Format.Klasses.Size < vm.Format.AddressSize {
		w.arenaCount = 2
	}
	return w
}

func (w *metaspaceWalk) all(boot target.Address) (*Metaspace, error) {
	m := &Metaspace{Loaders: map[target.Address]LoaderSpace{}}
	var last target.Address
	for last = range w.r.List("class loaders", w.r.StaticPointer(w.e.First), w.e.Next, maxLoaderData) {
		m.Loaders[last] = w.loader(last)
		m.Used += m.Loaders[last].Used
	}
	if last != boot {
		w.r.Corruptf("the list of class loaders does not end with the boot loader")
	}
	m.Used += target.Size(w.chunks) * w.header
	m.Reserved = slices.SortedFunc(maps.Values(w.nodes), func(a, b target.Range) int { return cmp.Compare(a.Start, b.Start) })
	for i := 1; i < len(m.Reserved); i++ {
		if m.Reserved[i].Start < m.Reserved[i-1].End {
			w.r.Corruptf("two nodes of the metaspace overlap at %v", m.Reserved[i].Start)
		}
	}
	for _, klass := range w.archived {
		if i := m.firstEndingAfter(klass); i < len(m.Reserved) && m.Reserved[i].Contains(klass) {
			w.r.Corruptf("the class at %v is in no chunk of its loader", klass)
		}
	}
	if w.r.Err() != nil {
		return nil, w.r.Err()
	}
	return m, nil
}

func (w *metaspaceWalk) loader(data target.Address) (sum LoaderSpace) {
	r := w.r
	var newest target.Address
	if w.e.Newest.Exists() {
		newest = r.Pointer(data, w.e.Newest)
	}
	next := vmstructs.Field{Offset: 8 * outerNext, Width: 8}
	if w.header != 0 {
		next.Offset = 8 * headerNext
	}
	space := r.PointerAt(w.e.Loader.In(data).Add(w.space))
	for i := 0; space != 0 && i < w.arenaCount*w.lists; i++ {
		first := r.Element(r.Element(space.Add(w.arenas), i/w.lists).Add(w.heads), i%w.lists)
		for chunk := range r.List("metaspace chunks", first, next, maxMetaChunks) {
			used, committed := w.chunk(chunk)
			sum.Used, sum.Committed = sum.Used+used.Size(), sum.Committed+committed
			if used.Contains(newest) {
				newest = 0
			}
		}
	}
	if newest != 0 {
		w.archived = append(w.archived, newest)
	}
	return sum
}

func (w *metaspaceWalk) chunk(at target.Address) (used target.Range, committed target.Size) {
	word := func(i int) target.Address { return w.r.Element(at, i) }
	start, node := at, word(headerNode)
	if w.header == 0 {
		start, node = word(outerStart), word(outerNode)
		used, committed = target.Range{Start: start, End: start + 8*word(outerUsedWords)}, 8*target.Size(word(outerWords))
	} else {
		used, committed = target.Range{Start: at.Add(w.header), End: word(headerTop)}, 8*target.Size(word(headerWords))
	}
	w.chunks++
	w.r.Limit("metaspace chunks", w.chunks, maxMetaChunks)
	if in := w.node(node); !in.Contains(start) || committed > in.End.Sub(start) || used.End < used.Start || used.End.Sub(start) > committed {
		w.r.Corruptf("%v is no chunk of the metaspace", at)
	}
	return used, committed
}

// node also notes those that follow it, which may have only free chunks.
func (w *metaspaceWalk) node(first target.Address) target.Range {
	for node := range w.r.List("metaspace nodes", first, vmstructs.Field{Width: 8}, maxMetaNodes) {
		if _, known := w.nodes[node]; known {
			break
		}
		const page = 4096
		start, size := w.r.Element(node.Add(w.reserved), 0), target.Size(w.r.Element(node.Add(w.reserved), 1))
		if start == 0 || start%page != 0 || size == 0 || size%page != 0 || size > maxMetaNodeSize || start.Add(size) < start {
			w.r.Corruptf("%v is no node of the metaspace", node)
		}
		w.nodes[node] = target.Range{Start: start, End: start.Add(size)}
	}
	return w.nodes[first]
}
