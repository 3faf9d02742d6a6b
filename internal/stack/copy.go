package stack

import (
	"context"
	"errors"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/target"
)

// What decoding costs, as the bytes of heap that could be copied in the same time.
const (
	virtualThreadCost = 48 << 10
	stackByteCost     = 32
	// captureCost is for the classes and roots that a capture reads beside the heap.
	captureCost = 64 << 20
)

// deepStack is the default size of a stack. What fits in that is decoded faster than the JVM's roots are.
const deepStack = 1 << 20

// memoryPerByte is what threads and frames take for each byte of a heap that holds nothing else.
const memoryPerByte = 0.75

var errBetterCopied = errors.New("the threads take longer to decode than the heap to copy")

// preferCopy ends a stop at once if there is so much to decode that copying all of it makes for a shorter one.
func preferCopy(v *attach.View, virtual int) error {
	threads, err := v.VM.Threads()
	if err != nil {
		return err
	}
	registers, err := v.VM.Registers(threads)
	if err != nil {
		return err
	}
	cost := target.Size(virtual) * virtualThreadCost
	for i, t := range threads {
		if regs := registers[i]; regs != nil && t.Stack.Contains(regs.SP) && t.Stack.End.Sub(regs.SP) > deepStack {
			cost += t.Stack.End.Sub(regs.SP) * stackByteCost
		}
	}
	if cost <= captureCost {
		return nil
	}
	// Inside a collection the spaces may make no sense. The stacks still do.
	if used, err := v.Heap.Used(); err == nil && !v.Collecting && cost > captureCost+target.TotalSize(used) {
		return errBetterCopied
	}
	return nil
}

// readCopy stops the JVM only to copy its heap and stacks, and decodes the threads after the release.
func (q Query) readCopy(ctx context.Context, jvm *attach.JVM) (Dump, error) {
	var stacks []target.Range
	return attach.Capture(ctx, jvm, attach.CaptureJob[Dump]{
		Weak:          q.Locks,
		MemoryPerByte: memoryPerByte,
		Gather: func(v *attach.View) (err error) {
			stacks, err = q.retain(v)
			return err
		},
		Analyse: func(v *attach.View, graph *heap.Graph) (Dump, error) {
			changing := target.Merge(append(stacks, v.Heap.Bounds()))
			v.VM = v.VM.On(withCode{v.VM.Target, q.running, changing})
			v.Heap = heap.New(v.VM)
			dump, err := q.Read(v)
			if err == nil && q.Locks {
				err = dump.traceSynchronizers(v, graph)
			}
			return dump, err
		},
	})
}

// retain reads, so that the capture has it, all that Read needs and that changes while the JVM runs. It returns the stacks' ranges.
func (q Query) retain(v *attach.View) (stacks []target.Range, err error) {
	threads, err := v.VM.Threads()
	if err != nil {
		return nil, err
	}
	registers, err := v.VM.Registers(threads)
	if err != nil {
		return nil, err
	}
	kernel, err := v.VM.Target.Threads()
	if err != nil {
		return nil, err
	}
	recordSize, err := v.VM.ThreadRecordSize()
	if err != nil {
		return nil, err
	}
	// What is damaged here is just as damaged when Read comes to it, and is reported then.
	touch := func(r target.Range) { v.VM.Reader().Bytes(r.Start, r.Size()) }
	touchSlot := func(slot hotspot.OopSlot) { v.VM.Reader().PointerAt(target.Address(slot)) }
	for i, t := range threads {
		activity, _ := v.VM.Activity(t)
		entering, waiting, _ := v.VM.Monitors(t)
		touch(target.Range{Start: t.Address, End: t.Address.Add(recordSize)})
		for _, slot := range []hotspot.OopSlot{t.Object, activity.Current, entering.Object, waiting.Object} {
			touchSlot(slot)
		}
		// The capture has the Java frames. Those above them are native.
		if regs := registers[i]; regs != nil && t.Stack.Contains(regs.SP) {
			end := t.Stack.End
			if t.Stack.Contains(t.Anchor.SP) {
				end = max(t.Anchor.SP, regs.SP)
			}
			touch(target.Range{Start: regs.SP, End: min(end, regs.SP.Add(deepStack))})
		}
		stacks = append(stacks, t.Stack)
	}
	for _, k := range kernel {
		if q.Mixed && k.Registers != nil && !slices.Contains(registers, k.Registers) {
			_, _ = q.native.libraries.Unwind(nil, v.VM.Target, k.Registers, nil)
		}
	}
	if q.safepointState != 0 {
		v.VM.Reader().PointerAt(q.safepointState)
	}
	classes, err := v.VM.Classes()
	for _, c := range classes {
		touchSlot(c.Mirror)
		touchSlot(c.Loader)
	}
	_, initErr := v.VM.Initializations()
	return stacks, errors.Join(err, initErr)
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
	const pageSize = 4096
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
