package hprof

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Options adjusts a dump.
type Options struct {
	// All includes garbage. Redact zeroes every primitive value.
	All, Redact bool
	// Expect, if set, may refuse a size. It is told an estimate before the stop, and then,
	// before the first byte is written, the size without the headers of segments.
	Expect func(target.Size) error
	// Stacks, if set, runs in the stop, and what it returns after the release.
	Stacks func(*attach.JVM, *attach.View) (Traces, error)
	// SegmentLimit lowers the size of a segment, and so of an array, from the format's 4 GB.
	// It must leave room for the largest class and instance.
	SegmentLimit int
}

// Traces gives the threads' frames by the address of their Thread objects. Other threads get empty traces.
type Traces func(*heap.Reachable) (map[target.Address][]*Frame, error)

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

// LineNative is the line number of a native method's frame.
const LineNative = -3

// gathered is what a dump reads in the stop, beyond what a trace does.
type gathered struct {
	taken    time.Time
	fields   map[*hotspot.Class][]hotspot.Field
	resolved map[*hotspot.Class]hotspot.OopSlot
	stacks   Traces
}

func gather(jvm *attach.JVM, v *attach.View, options Options) (g gathered, err error) {
	if values, err := v.VM.HasValueClasses(); err != nil || values {
		return g, cmp.Or(err, target.Errorf(vmstructs.ErrUnsupported, "this JVM has value classes, whose flat fields and arrays HPROF cannot hold; %w", remedy.Snapshot))
	}
	classes, err := v.VM.Classes()
	if err != nil {
		return g, err
	}
	slots, err := v.VM.ResolvedReferences(classes)
	if err != nil {
		return g, err
	}
	g.fields, g.resolved = make(map[*hotspot.Class][]hotspot.Field, len(classes)), make(map[*hotspot.Class]hotspot.OopSlot, len(classes))
	for i, class := range classes {
		g.resolved[class] = slots[i]
		if g.fields[class], err = v.VM.Fields(class); err != nil {
			return g, err
		}
	}
	if options.Stacks != nil {
		g.stacks, err = options.Stacks(jvm, v)
	}
	return g, err
}

// Write dumps a JVM's heap, and returns the number of instances and arrays in the dump.
// Nothing is written until the JVM has been released and its copy has proved sound.
func Write(ctx context.Context, jvm *attach.JVM, w io.Writer, options Options) (objects int64, err error) {
	options.SegmentLimit = cmp.Or(options.SegmentLimit, maxSegment)
	if options.Expect == nil {
		options.Expect = func(target.Size) error { return nil }
	}
	// Wider references and headers make a dump larger than its objects, and garbage makes it smaller than the heap.
	// While the JVM runs its heap may make no sense for a moment, which only spoils this estimate.
	used, _ := attach.Peek(jvm, func(v *attach.View) ([]target.Range, error) { return v.Heap.Used() })
	if err := options.Expect(target.TotalSize(used)); err != nil {
		return 0, err
	}
	var g gathered
	return attach.Capture(ctx, jvm, attach.CaptureJob[int64]{
		Garbage: options.All,
		Gather: func(v *attach.View) (err error) {
			g, err = gather(jvm, v, options)
			g.taken = jvm.Time()
			return err
		},
		Analyse: func(v *attach.View, graph *heap.Graph) (_ int64, err error) {
			d := &dump{Options: options, gathered: g, view: v}
			if options.All {
				d.set, err = v.All(jvm, graph)
			} else {
				d.set, err = v.Trace(graph)
			}
			if err == nil {
				err = d.prepare(ctx)
			}
			if err == nil {
				err = options.Expect(d.size)
			}
			if err != nil {
				return 0, err
			}
			// From here on the target is not read, so no error can ask for another attempt.
			return d.objects, d.write(ctx, w)
		},
	})
}
