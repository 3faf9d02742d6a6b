package dump

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// Options adjusts a dump.
type Options struct {
	// All includes garbage. Redact zeroes every primitive value.
	All, Redact bool
	// Expect, if set, may refuse a size. It is told an estimate before the stop, and then,
	// before the first byte is written, the size without the headers of segments.
	Expect func(target.Size) error
	// SegmentLimit lowers the size of a segment, and so of an array, from the format's 4 GB.
	// It must leave room for the largest class and instance.
	SegmentLimit int
}

// Moment is what a dump has beside the heap. Any of it may be missing.
type Moment struct {
	Taken time.Time
	// Resolved has the array of objects that each class's constant pool has resolved.
	Resolved map[*heap.Class]heap.Handle
	// Stacks has the threads' frames by the address of their Thread objects.
	Stacks map[target.Address][]*Frame
}

// Frame is a Java frame. A stack lists the innermost first. One that stacks list many times is written once.
type Frame struct {
	// Class is the address of the Klass.
	Class                         target.Address
	Method, Signature, SourceFile string
	// Line is 0 if it is not known, and LineNative in a native method.
	Line int
	// Holds is the objects that the frame refers to.
	Holds []target.Address
}

// Take dumps a JVM's heap, and returns the number of instances and arrays in the dump.
// Nothing is written until the JVM has been released and its copy has proved sound.
func Take(ctx context.Context, jvm *attach.Session, w io.Writer, options Options) (objects int64, err error) {
	// Wider references and headers make a dump larger than its objects, and garbage makes it smaller than the heap.
	// While the JVM runs its heap may make no sense for a moment, which only spoils this estimate.
	used, _ := attach.Peek(jvm, func(v *attach.View) ([]target.Range, error) { return v.GC.Used() })
	if err := options.expect(target.TotalSize(used)); err != nil {
		return 0, err
	}
	var moment Moment
	var threads func() (stack.Dump, error)
	want := attach.Want{InStop: func(v *attach.View) (err error) {
		if err := refuseValues(v.Heap); err != nil {
			return err
		}
		classes, _ := v.Heap.Classes()
		if moment.Resolved, err = v.VM.ResolvedReferences(classes); err == nil {
			threads, err = stack.Defer(jvm, v)
		}
		moment.Taken = jvm.Time()
		return err
	}}
	if options.All {
		want.Scope = heap.All
	}
	return attach.Analyse(ctx, jvm, want, func(ix *heap.Index) (int64, error) {
		if threads == nil {
			moment.Taken, moment.Stacks = jvm.Time(), recordedTraces(ix)
		} else if decoded, err := threads(); err != nil {
			return 0, err
		} else {
			moment.Stacks = tracesOf(decoded, ix)
		}
		return Write(ctx, ix, moment, w, options)
	})
}

func (o Options) expect(size target.Size) error {
	if o.Expect == nil {
		return nil
	}
	return o.Expect(size)
}

func refuseValues(h *heap.Heap) error {
	values, err := h.HasValueClasses()
	if values {
		return target.Errorf(heap.ErrFlat, "this JVM has value classes, whose flat fields and arrays HPROF cannot hold; %w", remedy.Snapshot)
	}
	return err
}

// Write dumps the objects of an index, and returns how many instances and arrays that is.
func Write(ctx context.Context, ix *heap.Index, moment Moment, w io.Writer, options Options) (objects int64, err error) {
	options.SegmentLimit = cmp.Or(options.SegmentLimit, maxSegment)
	d := &dump{Options: options, Moment: moment, index: ix}
	if err := cmp.Or(refuseValues(ix.Heap), d.readFields()); err != nil {
		return 0, err
	}
	if err := d.prepare(ctx); err != nil {
		return 0, err
	}
	if err := options.expect(d.size); err != nil {
		return 0, err
	}
	// From here on the target is not read, so no error can ask for another attempt.
	return d.objects, d.write(ctx, w)
}
