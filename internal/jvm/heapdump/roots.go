package heapdump

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

// Graph follows references at large, in a copy of the Image's Used memory.
func (d *Dump) Graph(ctx context.Context, h *heap.Heap, copied target.Viewer) (*heap.Graph, error) {
	used, err := d.Used(ctx)
	if err != nil {
		return nil, err
	}
	return heap.NewGraph(h, heap.Contents{Used: used, Bytes: copied, Roots: d.rootSets(), Loaders: d.loaderRoots(), Dangling: true, Sweep: d.sweep})
}

func (d *Dump) sweep(g *heap.Graph, visit func(heap.Object) bool) (unfinished int) {
	at := func(a target.Address) bool {
		o := g.At(a)
		return o.IsNull() || visit(o)
	}
	for _, c := range d.byMirror {
		at(c.mirror)
	}
	for _, p := range d.pieces {
		for _, r := range d.objectsIn(p.Span) {
			if !at(r.ID) {
				return 0
			}
		}
	}
	return 0
}

func (d *Dump) addressOf(id hprof.ID) uint64 { return uint64(cmp.Or(d.moved[id], id)) }

func (d *Dump) loaderRoots() []heap.LoaderRoots {
	loaders := make([]heap.LoaderRoots, len(d.loaderData))
	for id, data := range d.loaderData {
		// Up to JDK 21 the roots come last. Without them, what the classes hold is all that can be told.
		loaders[data-firstLoaderData] = heap.LoaderRoots{Address: data, Permanent: id == 0 || d.file.CutShort, References: []uint64{uint64(id)}}
	}
	mirror := d.boot[heap.MirrorClass]
	for _, c := range d.all {
		loader := &loaders[c.LoaderData-firstLoaderData]
		loader.References = append(loader.References, uint64(c.mirror))
		for _, l := range c.links {
			if _, inMirror := mirror.linkField(l); !inMirror && l.to != 0 && l.to != c.record.Loader {
				loader.References = append(loader.References, d.addressOf(l.to))
			}
		}
	}
	return loaders
}

var rootKinds = map[hprof.Tag]heap.RootKind{
	hprof.TagRootJNIGlobal: heap.RootJNIGlobal, hprof.TagRootJNILocal: heap.RootJNILocal, hprof.TagRootThread: heap.RootThread,
	hprof.TagRootFrame: heap.RootFrame, hprof.TagRootNativeStack: heap.RootFrame, hprof.TagRootThreadBlock: heap.RootFrame, hprof.TagRootMonitor: heap.RootFrame,
}

// rootSets names a thread by its serial number, and a method by the id of a frame.
func (d *Dump) rootSets() (sets []heap.RootSet) {
	traces, index := d.threadTraces(), map[heap.Root]int{}
	for i := range d.roots {
		r := &d.roots[i]
		key := heap.Root{Kind: cmp.Or(rootKinds[r.Tag], heap.RootVM)}
		if thread, frame := r.Thread(); thread != 0 {
			key.Thread = target.Address(thread)
			if frames := traces[thread].Frames; r.Tag == hprof.TagRootFrame && int(frame) < len(frames) {
				key.Method = frames[frame]
			}
		}
		if _, known := index[key]; !known {
			index[key], sets = len(sets), append(sets, heap.RootSet{Kind: key.Kind, Thread: key.Thread, Method: key.Method, Exact: true})
		}
		sets[index[key]].Words = append(sets[index[key]].Words, d.addressOf(r.ID))
	}
	return sets
}

// LacksVirtualFrames reports whether the JVM had virtual threads that were not running, and left out their frames.
func (d *Dump) LacksVirtualFrames() bool {
	// jsa writes them for any release.
	const sinceVirtualFrames = 22
	if chunk := d.boot[heap.ChunkClass]; d.JVM.Release >= sinceVirtualFrames || chunk == nil || chunk.count == nil {
		return false
	}
	h := d.NewHeap()
	return !slices.ContainsFunc(d.roots, func(r hprof.Record) bool {
		if r.Tag != hprof.TagRootThread {
			return false
		}
		thread := h.At(r.ID).Class
		return thread != nil && thread.Extends(heap.VirtualThreadClass)
	})
}

// threadTraces is keyed by the serial number of a thread.
func (d *Dump) threadTraces() map[uint32]hprof.Trace {
	traces := map[uint32]hprof.Trace{}
	for _, trace := range d.file.Traces {
		traces[trace.Thread] = trace
	}
	return traces
}

func (d *Dump) frame(id hprof.ID) *heap.Frame {
	f := d.file.Frames[id]
	c := d.byID[d.file.ClassBySerial[f.ClassSerial]]
	if c == nil {
		return nil
	}
	frame := &heap.Frame{Class: &c.Class, Method: d.text(f.Method), Signature: d.text(f.Signature), File: d.text(f.File), Line: max(int(f.Line), 0), ID: id}
	frame.Native = f.Line == hprof.LineNative
	return frame
}

// MethodName implements heap.Source.
func (d *Dump) MethodName(id target.Address) (string, error) {
	f := d.frame(id)
	if f == nil {
		return "", target.Errorf(heap.ErrNoSuch, "the heap dump has no frame %v", id)
	}
	return f.Class.Name + "." + f.Method, nil
}

// Stacks implements heap.Stacker.
func (d *Dump) Stacks() (stacks []heap.Stack) {
	objects, frames := map[uint32]target.Address{}, map[hprof.ID]*heap.Frame{}
	type place struct{ thread, depth uint32 }
	held := map[place][]target.Address{}
	for i := range d.roots {
		r := &d.roots[i]
		switch thread, depth := r.Thread(); r.Tag {
		case hprof.TagRootThread:
			objects[thread] = r.ID
		case hprof.TagRootFrame, hprof.TagRootJNILocal:
			if a, at := target.Address(d.addressOf(r.ID)), (place{thread, depth}); a != 0 {
				held[at] = append(held[at], a)
			}
		}
	}
	traces := d.threadTraces()
	for thread := range objects {
		if _, has := traces[thread]; !has {
			traces[thread] = hprof.Trace{}
		}
	}
	for _, thread := range slices.Sorted(maps.Keys(traces)) {
		s := heap.Stack{ID: target.Address(thread), Thread: objects[thread], Held: map[int][]target.Address{}}
		for depth, id := range traces[thread].Frames {
			if _, known := frames[id]; !known {
				frames[id] = d.frame(id)
			}
			if frames[id] != nil {
				if objects := held[place{thread, uint32(depth)}]; objects != nil {
					s.Held[len(s.Frames)] = objects
				}
				s.Frames = append(s.Frames, frames[id])
			}
		}
		if thread != 0 {
			stacks = append(stacks, s)
		}
	}
	return stacks
}
