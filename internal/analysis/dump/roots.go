package dump

import (
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/target"
)

// thread is a thread that is in the dump.
type thread struct {
	serial uint32
	// frameOf gives the innermost frame that holds an object.
	frameOf map[target.Address]uint32
}

// rootWriter adds the roots, the threads and their stack traces.
type rootWriter struct {
	*dump
	// classSerials is keyed by the Klass.
	classSerials map[target.Address]uint32
	// threads is keyed by the Thread object.
	threads  map[target.Address]*thread
	frameIDs map[*Frame]uint64
}

func (d *dump) describeRoots(found findings) {
	w := &rootWriter{dump: d, classSerials: map[target.Address]uint32{}, threads: map[target.Address]*thread{}, frameIDs: map[*Frame]uint64{}}
	for _, c := range d.classes {
		w.classSerials[c.Address] = c.serial
	}
	w.trace(noTrace, 0, nil)
	roots, byJavaThread := d.index.Roots(), map[target.Address]*thread{}
	for _, root := range roots {
		if root.Kind == heap.RootThread {
			byJavaThread[root.Thread] = w.thread(root.Address)
		}
	}
	for _, root := range roots {
		switch root.Kind {
		case heap.RootThread, heap.RootWeak:
		case heap.RootJNIGlobal:
			const unknownHandle = 0
			d.tables.add(buffer{hprof.TagRootJNIGlobal}.id(root.Address).id(unknownHandle))
		case heap.RootJNILocal:
			w.local(hprof.TagRootJNILocal, root.Address, byJavaThread[root.Thread])
		default:
			w.local(hprof.TagRootFrame, root.Address, byJavaThread[root.Thread])
		}
	}
	w.chunks(found)
	permanent := map[target.Address]bool{0: true}
	for _, loader := range d.index.Loaders() {
		permanent[loader.Address] = loader.Permanent
	}
	for _, c := range d.classes {
		if permanent[c.LoaderData] {
			d.tables.add(buffer{hprof.TagRootClass}.id(c.id))
		}
	}
}

// local adds a root that a thread holds. Without a thread it is of no known kind.
func (w *rootWriter) local(tag uint8, a target.Address, t *thread) {
	if t == nil {
		w.tables.add(buffer{hprof.TagRootUnknown}.id(a))
		return
	}
	frame, known := t.frameOf[a]
	if !known {
		frame = hprof.NoFrame
	}
	w.tables.add(buffer{tag}.id(a).u4(t.serial).u4(frame))
}

// thread adds a thread and its trace on first use.
func (w *rootWriter) thread(object target.Address) *thread {
	if t := w.threads[object]; t != nil {
		return t
	}
	t := &thread{serial: uint32(len(w.threads) + 1), frameOf: map[target.Address]uint32{}}
	w.threads[object] = t
	frames := slices.DeleteFunc(w.Stacks[object], func(f *Frame) bool { return w.classSerials[f.Class] == 0 })
	for i, f := range slices.Backward(frames) {
		for _, a := range f.Holds {
			t.frameOf[a] = uint32(i)
		}
	}
	w.trace(noTrace+t.serial, t.serial, frames)
	w.tables.add(buffer{hprof.TagRootThread}.id(object).u4(t.serial).u4(noTrace + t.serial))
	return t
}

func (w *rootWriter) trace(serial, thread uint32, frames []*Frame) {
	body := buffer{}.u4(serial).u4(thread).u4(uint32(len(frames)))
	for _, f := range frames {
		body = body.u8(w.frame(f))
	}
	w.head = append(w.head.record(hprof.TagTrace, len(body)), body...)
}

// frame returns the id of a frame, and adds its record on first use.
func (w *rootWriter) frame(f *Frame) uint64 {
	id := w.frameIDs[f]
	if id == 0 {
		id = uint64(len(w.frameIDs) + 1)
		body := buffer{}.u8(id).u8(w.text(f.Method)).u8(w.text(f.Signature)).u8(w.text(f.SourceFile)).u4(w.classSerials[f.Class]).u4(uint32(f.Line))
		w.frameIDs[f], w.head = id, append(w.head.record(hprof.TagFrame, len(body)), body...)
	}
	return id
}

// chunks adds what the frames in stack chunks hold. HPROF has no place for those in the chunk
// itself, so as in the JDK's dumps they are roots of their virtual thread.
func (w *rootWriter) chunks(found findings) {
	owners := map[target.Address]target.Address{}
	for _, t := range found.virtualThreads {
		for chunk := t.Ref("cont").Ref("tail"); chunk.Address != 0 && owners[chunk.Address] == 0; chunk = chunk.Ref("parent") {
			owners[chunk.Address] = t.Address
		}
	}
	seen := map[target.Address]bool{}
	for _, chunk := range found.chunks {
		clear(seen)
		w.index.Edges(chunk, func(e heap.Edge) {
			if e.Kind != heap.EdgeConservative || seen[e.To] {
				return
			}
			seen[e.To] = true
			var t *thread
			if owner := owners[chunk.Address]; owner != 0 {
				t = w.thread(owner)
			}
			w.local(hprof.TagRootFrame, e.To, t)
		})
	}
}
