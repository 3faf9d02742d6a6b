package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/capture"
	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/target"
)

// What decoding costs, as the bytes of heap that could be copied in the same time.
const (
	virtualThreadCost = 48 << 10
	stackByteCost     = 32
	// captureCost is for the classes that are read beside the heap, and a second stop.
	captureCost = 64 << 20
)

// deepStack is the default size of a stack. What fits in that is decoded in the stop.
const deepStack = 1 << 20

const pageSize = 4096

// The memory that decoding takes, with the slack of Go's collector.
const virtualThreadMemory, stackByteMemory = 2 << 10, 8

// workload is what there is to decode, beyond the ordinary threads. As an error, it says that it is better copied.
type workload struct {
	virtual          int
	deepStacks, heap target.Size
}

func (workload) Error() string { return "the threads take longer to decode than the heap to copy" }

func (w workload) memory() target.Size {
	return target.Size(w.virtual)*virtualThreadMemory + w.deepStacks*stackByteMemory
}

// weigh ends a stop at once: with a workload if copying that makes for a shorter one, or if there is no memory to decode it.
func weigh(v *attach.View, virtual int, mayCopy bool) error {
	threads, err := v.VM.Threads()
	if err != nil {
		return err
	}
	registers, err := v.VM.Registers(threads)
	if err != nil {
		return err
	}
	w := workload{virtual: virtual}
	for i, t := range threads {
		if size := usedStack(t, registers[i]).Size(); size > deepStack {
			w.deepStacks += size
		}
	}
	cost := target.Size(virtual)*virtualThreadCost + w.deepStacks*stackByteCost
	// Inside a collection the spaces may make no sense. The stacks still do.
	if mayCopy && cost > captureCost && !v.Collecting {
		used, err := v.Heap.Used()
		if w.heap = target.TotalSize(used); err == nil && cost > captureCost+w.heap {
			return w
		}
	}
	return capture.Afford(w.memory())
}

// usedStack is in whole pages, and takes in the red zone below the stack pointer.
func usedStack(t hotspot.Thread, registers *target.Registers) target.Range {
	const redZone = 128
	sp := t.Anchor.SP
	if registers != nil && t.Stack.Contains(registers.SP) {
		sp = registers.SP
	}
	if !t.Stack.Contains(sp) {
		return target.Range{}
	}
	return t.Stack.Intersect(target.Range{Start: (sp - redZone) &^ (pageSize - 1), End: t.Stack.End})
}

// readCopy stops the JVM only to copy its heap and stacks, and decodes the threads after the release.
func (q Query) readCopy(ctx context.Context, jvm *attach.JVM, w workload) (Dump, error) {
	var stacks retained
	return attach.Copy(ctx, jvm, attach.CopyJob[Dump]{
		Size: w.heap + w.deepStacks, Memory: w.memory(),
		Gather: func(v *attach.View) (used []target.Range, err error) {
			if stacks, err = q.retain(v); err == nil {
				used, err = v.Heap.Retain()
			}
			return target.Merge(append(used, stacks.used...)), err
		},
		Analyse: func(v *attach.View) (Dump, error) { return q.readRetained(v, stacks) },
	})
}

// retained is the threads' stacks: all that is reserved for them, and the parts in use.
type retained struct{ whole, used []target.Range }

// retain reads, so that a capture has it, all that Read needs and that changes while the JVM runs, but for the heap and the Java threads' stacks.
func (q Query) retain(v *attach.View) (stacks retained, err error) {
	threads, err := v.VM.Threads()
	if err != nil {
		return stacks, err
	}
	registers, err := v.VM.Registers(threads)
	if err != nil {
		return stacks, err
	}
	recordSize, err := v.VM.ThreadRecordSize()
	if err != nil {
		return stacks, err
	}
	// What is damaged here is just as damaged when Read comes to it, and is reported then.
	touch := func(slots ...hotspot.OopSlot) {
		for _, slot := range slots {
			if slot != 0 {
				v.VM.Reader().PointerAt(target.Address(slot))
			}
		}
	}
	for i, t := range threads {
		v.VM.Reader().Bytes(t.Address, recordSize)
		activity, _ := v.VM.Activity(t)
		entering, waiting, _ := v.VM.Monitors(t)
		touch(t.Object, activity.Current, entering.Object, waiting.Object)
		stacks.whole, stacks.used = append(stacks.whole, t.Stack), append(stacks.used, usedStack(t, registers[i]))
	}
	if q.safepointState != 0 {
		v.VM.Reader().PointerAt(q.safepointState)
	}
	kernel, threadsErr := v.VM.Target.Threads()
	for _, k := range kernel {
		if q.Mixed && k.Registers != nil && !slices.Contains(registers, k.Registers) {
			q.native.libraries.Unwind(nil, v.VM.Target, k.Registers, nil)
		}
	}
	classes, classesErr := v.VM.Classes()
	for _, c := range classes {
		touch(c.Mirror, c.Loader)
	}
	_, initErr := v.VM.Initializations()
	return stacks, errors.Join(threadsErr, classesErr, initErr)
}

// readRetained is Read on a capture, after the release.
func (q Query) readRetained(v *attach.View, stacks retained) (Dump, error) {
	v.VM = v.VM.On(withCode{v.VM.Target, q.running, target.Merge(append(stacks.whole, v.Heap.Bounds()))})
	v.Heap = heap.New(v.VM)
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
