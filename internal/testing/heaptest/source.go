package heaptest

import (
	"cmp"
	"slices"
	"sort"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

// Heap reads single objects through the Source, as that of a stopped JVM does.
func (b *Builder) Heap() *heap.Heap { return heap.New(source{b}, b.Format, b.Release) }

// Graph returns a new graph of what has been built. It must not be called while an earlier one is in use.
func (b *Builder) Graph() *heap.Graph {
	s := source{b}
	contents := heap.Contents{Used: b.used, Bytes: s, Roots: b.roots, Guesser: s, Sweep: s.sweep}
	for _, l := range b.loaders {
		roots := heap.LoaderRoots{Address: l.data, Permanent: l.Object == 0}
		for _, a := range l.holds {
			roots.References = append(roots.References, uint64(a))
		}
		contents.Loaders = append(contents.Loaders, roots)
	}
	return must(heap.NewGraph(b.Heap(), contents))
}

// Index returns an index of a new Graph.
func (b *Builder) Index(t testing.TB, scope heap.Scope) *heap.Index {
	t.Helper()
	ix, err := b.Graph().Index(t.Context(), scope)
	if err != nil {
		t.Fatal(err)
	}
	return ix
}

// source implements heap.Source, heap.Guesser, heap.Threader and target.Viewer.
type source struct{ *Builder }

func (s source) Read(p []byte, a target.Address) error {
	memory, offset := s.Memory, a.Sub(heapBase)
	if a < heapBase {
		memory, offset = s.handles, a.Sub(handleBase)
	}
	if offset > target.Size(len(memory)) || copy(p, memory[offset:]) < len(p) {
		return target.Errorf(target.ErrUnreadable, "nothing is at %v", a)
	}
	return nil
}

func (s source) View(r target.Range) []byte {
	return slices.Clip(s.Memory[r.Start-heapBase : r.End-heapBase])
}

func (s source) Bounds() target.Range {
	return target.Range{Start: heapBase, End: heapBase.Add(target.Size(len(s.Memory)))}
}

func (s source) IsCopy() bool                    { return true }
func (s source) Classes() ([]*heap.Class, error) { return s.classes, nil }

func (s source) ClassAt(a target.Address) (*heap.Class, error) {
	if i := uint64(a.Sub(classBase)>>classShift) - 1; i < uint64(len(s.classes)) && s.classes[i].Address == a {
		return s.classes[i], nil
	}
	return nil, target.Errorf(target.ErrCorrupt, "no class is at %v", a)
}

func (s source) Mirrors() (heap.MirrorLayout, error) {
	at := heap.Offsets{Of: s.Named(heap.MirrorClass)}
	layout := heap.MirrorLayout{Words: at.Find("oop_size", heap.Int), Class: at.Find("klass", heap.Long), StaticReferences: at.Find("static_oop_field_count", heap.Int)}
	return layout, at.Err
}

func (s source) ThreadObjects() ([]heap.Handle, error) { return s.threads, nil }

func (s source) MethodName(a target.Address) (string, error) { return s.methods[a-methodBase], nil }
func (s source) Resolve(reference uint64) (target.Address, error) {
	return target.Address(reference), nil
}

func (s source) Containing(a target.Address) (target.Address, target.Size, error) {
	i := sort.Search(len(s.Objects), func(i int) bool { return a < s.Objects[i].Address.Add(s.Objects[i].Size) })
	if i == len(s.Objects) || a < s.Objects[i].Address {
		return 0, 0, target.Errorf(heap.ErrNoSuch, "%v is in no object", a)
	}
	return s.Objects[i].Address, a.Sub(s.Objects[i].Address), nil
}

func (s source) sweep(g *heap.Graph, visit func(heap.Object) bool) (unfinished int) {
	for _, record := range s.Objects {
		if o := g.At(record.Address); o.IsNull() {
			unfinished++
		} else if !visit(o) {
			break
		}
	}
	return unfinished
}

func (s source) Guess(word uint64, set *heap.RootSet, found []target.Address) []target.Address {
	if to, moved := s.moves[target.Address(word)]; moved && set != nil && set.Fleeting {
		found = append(found, to)
	}
	return append(found, target.Address(word))
}

func (s source) MovedTo(a target.Address) target.Address { return cmp.Or(s.moves[a], a) }

func (s source) Confirm(guesses []target.Address, known *heap.Index) []target.Address {
	return slices.DeleteFunc(guesses, func(a target.Address) bool { return s.At(a) == nil || known.Has(a) })
}

func (s source) MayBeStale(*heap.Graph, target.Address) bool { return false }
