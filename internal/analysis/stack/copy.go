package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// What decoding costs, as the bytes of heap that could be copied in the same time.
const (
	virtualThreadCost = 48 << 10
	stackByteCost     = 32
	localsByteCost    = 64
	// captureCost is for the classes that are read beside the heap, and a second stop.
	captureCost = 64 << 20
)

// deepStack is the default size of a stack. What fits in that is decoded in the stop.
const deepStack = 1 << 20

const pageSize = 4096

// The memory that decoding takes, with the slack of Go's collector.
const virtualThreadMemory, stackByteMemory, localsByteMemory = 2 << 10, 8, 32

// workload is what there is to decode, beyond the ordinary threads. As an error, it says that it is better copied.
type workload struct {
	virtual          int
	deepStacks, heap target.Size
	// locals is the bytes of the stacks whose locals are read.
	locals target.Size
}

func (workload) Error() string { return "the threads take longer to decode than the heap to copy" }

func (w workload) memory() target.Size {
	return target.Size(w.virtual)*virtualThreadMemory + w.deepStacks*stackByteMemory + w.locals*localsByteMemory
}

func (w workload) memoryPer(copied target.Size) float64 {
	return float64(w.memory()) / float64(max(copied, 1))
}

func (w workload) cost() target.Size {
	return target.Size(w.virtual)*virtualThreadCost + w.deepStacks*stackByteCost + w.locals*localsByteCost
}

// paysForHeap reports whether copying the heap makes for a shorter stop than decoding.
func (w workload) paysForHeap() bool { return w.cost() > captureCost+w.heap }

// onlyDeep reports whether all but the deep stacks is soon decoded.
func (w workload) onlyDeep() bool { return workload{virtual: w.virtual}.cost() <= captureCost }

// weigh ends a stop at once: with a workload if copying that makes for a shorter one, or if there is no memory to decode it.
func (q Query) weigh(v *attach.View, virtual int, mayCopy bool) error {
	stacks, err := readStacks(v)
	if err != nil {
		return err
	}
	w := workload{virtual: virtual, deepStacks: target.TotalSize(stacks.deeperThan(deepStack)), locals: q.localsIn(stacks, virtual)}
	// Inside a collection the spaces may make no sense. The stacks still do.
	if mayCopy && w.cost() > captureCost && !v.Collecting {
		used, err := v.GC.Used()
		if w.heap = target.TotalSize(used); err == nil && (w.paysForHeap() || w.onlyDeep() && !q.Locks && !q.Locals) {
			return w
		}
	}
	return capture.Afford(w.memory())
}

// errNoCopy means that the threads must be decoded in the stop after all.
var errNoCopy = errors.New("no copy will do")

// readCopy stops the JVM only to copy its stacks and, if that must be, its heap. It decodes the threads after the release.
func (q Query) readCopy(ctx context.Context, jvm *attach.Session, w workload) (dump Dump, err error) {
	if w.onlyDeep() && !q.Locals {
		if dump, err := q.readRehearsed(ctx, jvm, w); !errors.Is(err, errNoCopy) || !w.paysForHeap() {
			return dump, err
		}
	}
	var kept stacks
	err = jvm.Copy(ctx, attach.CopyJob{
		Need: attach.WholeHeap, Size: w.heap + w.deepStacks, MemoryPerByte: w.memoryPer(w.heap + w.deepStacks),
		Gather: func(v *attach.View) (used []target.Range, err error) {
			if kept, err = q.retain(v); err == nil {
				used, err = v.GC.Retain()
			}
			return target.Merge(append(used, kept.used...)), err
		},
		Analyse: func(v *attach.View) (err error) {
			dump, err = q.readRetained(v, kept)
			return err
		},
	})
	return dump, err
}

// retain reads, so that a capture has it, all that Read needs and that changes while the JVM runs, but for the heap and the Java threads' stacks.
func (q Query) retain(v *attach.View) (stacks, error) {
	s, err := readStacks(v)
	if err != nil {
		return s, err
	}
	recordSize := v.VM.Tables.SizeOf("JavaThread")
	// What is damaged here is just as damaged when Read comes to it, and is reported then.
	touch := func(slots ...heap.Handle) {
		for _, slot := range slots {
			if slot != 0 {
				v.VM.Reader().PointerAt(target.Address(slot))
			}
		}
	}
	for _, t := range s.threads {
		v.VM.Reader().Bytes(t.Address, recordSize)
		activity, _ := v.VM.Activity(t)
		entering, waiting, _ := v.VM.Monitors(t)
		touch(t.Object, activity.Current, entering.Object, waiting.Object)
	}
	if q.safepointState != 0 {
		v.VM.Reader().PointerAt(q.safepointState)
	}
	if q.Locals {
		// The collector changes the constants of compiled code. The search for roots reads those of the code on the stacks.
		_, _ = v.VM.Roots(false)
		_, _ = gc.Collections(v.VM, v.VM.Target)
	}
	kernel, threadsErr := v.VM.Target.Threads()
	for _, k := range kernel {
		if q.Mixed && k.Registers != nil && !slices.Contains(s.registers, k.Registers) {
			q.native.libraries.Unwind(nil, v.VM.Target, k.Registers, nil)
		}
	}
	classes, classesErr := v.Heap.Classes()
	for _, c := range classes {
		touch(c.Mirror, c.Loader)
	}
	_, initErr := v.VM.Initializations()
	return s, errors.Join(threadsErr, classesErr, initErr)
}

// readRetained is Read on a capture, after the release.
func (q Query) readRetained(v *attach.View, s stacks) (Dump, error) {
	changing := []target.Range{v.GC.Bounds()}
	for _, t := range s.threads {
		changing = append(changing, t.Stack)
	}
	v.Through(withCode{v.VM.Target, q.running, target.Merge(changing)})
	return q.Read(v)
}

// withCode is a capture that takes methods and compiled code from the running JVM. They do not change while a frame
// uses them. One that has been freed since fails the checks of a walk, which asks for another attempt.
type withCode struct {
	target.Target
	running target.Memory
	// changing is sorted, and is never read from the running JVM.
	changing []target.Range
}

// View implements target.Viewer, so that no cache reads ahead.
func (c withCode) View(r target.Range) []byte { return c.Target.(target.Viewer).View(r) }

func (c withCode) Read(p []byte, a target.Address) error {
	if _, changing := slices.BinarySearchFunc(c.changing, a, target.Range.Compare); changing {
		return c.Target.Read(p, a)
	}
	for len(p) > 0 {
		page := p[:min(len(p), int(pageSize-a%pageSize))]
		if c.Target.Read(page, a) != nil {
			if err := c.running.Read(page, a); err != nil {
				return err
			}
		}
		p, a = p[len(page):], a.Add(target.Size(len(page)))
	}
	return nil
}
