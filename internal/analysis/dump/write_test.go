package dump_test

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

func written(t *testing.T, ix *heap.Index, options dump.Options) *parsed {
	t.Helper()
	var file bytes.Buffer
	var expected target.Size
	options.Expect = func(size target.Size) error {
		expected = size
		return nil
	}
	objects, err := dump.Write(t.Context(), ix, dump.Moment{}, &file, options)
	if err != nil {
		t.Fatal(err)
	}
	p := parse(t, file.Bytes())
	const segmentHeader = 9
	if more := file.Len() - int(expected); objects != int64(len(p.objects)) || more < 0 || more > p.segments*segmentHeader {
		t.Fatalf("%d objects in %d bytes were announced as %d in %d", len(p.objects), file.Len(), objects, expected)
	}
	return p
}

func references(values []parsedValue) (to []target.Address) {
	for _, v := range values {
		if v.kind == objectKind && v.bits != 0 {
			to = append(to, target.Address(v.bits))
		}
	}
	return to
}

func TestADumpHasTheGraphThatWasBuilt(t *testing.T) {
	heaptest.EachRandom(t, 60, func(t *testing.T, b *heaptest.Builder) {
		for scope := range heap.All + 1 {
			const limit = 1000
			p, objects := written(t, b.Index(t, scope), dump.Options{SegmentLimit: limit}), b.InScope(scope)
			if len(p.objects)+len(p.classes) != len(objects) || p.longestSegment > limit {
				t.Fatalf("%d objects and %d classes, want %d; a segment has %d bytes", len(p.objects), len(p.classes), len(objects), p.longestSegment)
			}
			for _, a := range objects {
				checkObject(t, p, b.At(a), objects)
			}
			if scope == heap.Live {
				checkReachable(t, p, objects)
			}
		}
	})
}

func checkObject(t *testing.T, p *parsed, o *heaptest.Object, inScope []target.Address) {
	var got, want []target.Address
	for _, l := range o.Links {
		if slices.Contains(inScope, l.To) {
			want = append(want, l.To)
		}
	}
	if o.Mirrors != nil {
		class := p.classes[o.Address]
		got = references(slices.DeleteFunc(slices.Clone(class.statics), func(v parsedValue) bool { return strings.HasPrefix(v.name, "<") }))
		if class.loader != 0 {
			got = append(got, class.loader)
		}
		if p.names[o.Address] != strings.ReplaceAll(o.Mirrors.Name, ".", "/") || o.Mirrors.Super != nil && class.super != heaptest.Mirror(o.Mirrors.Super) {
			t.Fatalf("%s is called %s, and extends %s", o.Mirrors.Name, p.names[o.Address], p.names[class.super])
		}
	} else {
		object := p.objects[o.Address]
		if got = references(object.values); object.class != 0 && object.class != heaptest.Mirror(o.Class) || o.Class.IsArray() && len(object.values) != o.Length {
			t.Fatalf("%+v was written as %+v", o, object)
		}
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Fatalf("the %s at %v refers to %v, want %v", o.Class.Name, o.Address, got, want)
	}
}

// checkReachable does as an analyser does, to which a loader holds its classes: it must take nothing for garbage.
func checkReachable(t *testing.T, p *parsed, objects []target.Address) {
	reached, pending := map[target.Address]bool{0: true}, slices.Collect(maps.Keys(p.roots))
	for ; len(pending) > 0; pending = pending[1:] {
		a := pending[0]
		if reached[a] {
			continue
		}
		if reached[a] = true; p.objects[a] != nil {
			pending = append(append(pending, p.objects[a].class), references(p.objects[a].values)...)
		} else {
			pending = append(append(pending, p.classes[a].super, p.classes[a].loader), references(p.classes[a].statics)...)
		}
		for id, class := range p.classes {
			if class.loader == a {
				pending = append(pending, id)
			}
		}
	}
	for _, a := range objects {
		if !reached[a] {
			t.Fatalf("no root of the dump leads to %v", a)
		}
	}
}

func TestValuesAreWrittenUnlessRedacted(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Base", "flag:Z", "next", "wide:J")
		mirror := b.SetBits(heaptest.Mirror(b.Class("app.Derived", "extends app.Base", "unit:C", "ratio:F", "static total:S")), "total", 0x0102)
		o := b.New("app.Derived", mirror)
		for field, bits := range map[string]int64{"flag": 1, "wide": 0x0102030405060708, "unit": 0x0102, "ratio": 0x01020304} {
			b.SetBits(o, field, bits)
		}
		want := map[target.Address][]parsedValue{
			o:                                     {{"unit", 5, 0x0102}, {"ratio", 6, 0x01020304}, {"flag", 4, 1}, {"next", objectKind, uint64(mirror)}, {"wide", 11, 0x0102030405060708}},
			mirror:                                {{"total", 9, 0x0102}},
			b.Primitives(heap.Byte, 1, 2):         {{"", 8, 1}, {"", 8, 2}},
			b.Primitives(heap.Short, 0x0102, 3):   {{"", 9, 0x0102}, {"", 9, 3}},
			b.Primitives(heap.Int, 0x01020304, 5): {{"", 10, 0x01020304}, {"", 10, 5}},
			b.Primitives(heap.Double, 1<<56, 6):   {{"", 7, 1 << 56}, {"", 7, 6}},
		}
		for _, redact := range []bool{false, true} {
			p := written(t, b.Index(t, heap.All), dump.Options{Redact: redact})
			p.objects[mirror] = &parsedObject{values: p.classes[mirror].statics}
			for a, values := range want {
				for i := range values {
					if redact && values[i].kind != objectKind {
						values[i].bits = 0
					}
				}
				if got := p.objects[a].values; !slices.Equal(got, values) {
					t.Errorf("redacted: %t: %v, want %v", redact, got, values)
				}
			}
		}
	})
}

func TestEachKindOfRootHasItsTag(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	thread, global, local, framed, internal, weak := b.Thread("main"), b.Bytes(1), b.Bytes(1), b.Bytes(1), b.Bytes(1), b.Bytes(1)
	b.Root(heap.RootJNIGlobal, global)
	b.Root(heap.RootVM, internal)
	b.Root(heap.RootWeak, weak)
	thread.Root(heap.RootJNILocal, local)
	thread.Frame("app.Main.main", framed)
	boot, unloadable := heaptest.Mirror(b.Class("app.Main")), heaptest.Mirror(b.Loader("plugin").Class("app.Plugin"))
	roots := written(t, b.Index(t, heap.Weak), dump.Options{}).roots
	for a, want := range map[target.Address][]byte{thread.Object: {0x08}, global: {0x01}, local: {0x02}, framed: {0x03}, internal: {0xFF}, boot: {0x05}, weak: nil, unloadable: nil} {
		if !slices.Equal(roots[a], want) {
			t.Errorf("%v has the roots %x, want %x", a, roots[a], want)
		}
	}
}

func TestAnArrayThatFitsNoSegmentIsCutWithAWarning(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	elements := make([]int64, 200_000)
	for i := range elements {
		elements[i] = int64(i)
	}
	long := b.Static("app.Main.LONG", b.Primitives(heap.Long, elements...))
	const limit, arrayHeader = 1_200_000, 18
	ix := b.Index(t, heap.Live)
	values := written(t, ix, dump.Options{SegmentLimit: limit}).objects[long].values
	if len(values) != (limit-arrayHeader)/8 || !ix.Partial || !strings.Contains(ix.Warnings[0], "too long for HPROF") {
		t.Errorf("%d elements; %q", len(values), ix.Warnings)
	}
	for i, v := range values {
		if v.bits != uint64(i) {
			t.Fatalf("element %d is %d", i, v.bits)
		}
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestADumpStopsAtTheWriteThatFailsOrOutlastsItsContext(t *testing.T) {
	b := heaptest.New(heaptest.Compressed)
	b.Static("app.Main.ALL", b.Array(b.Bytes(600<<10), b.Bytes(1200<<10), b.Bytes(600<<10), b.Bytes(1)))
	ix, errFull := b.Index(t, heap.Live), errors.New("the disk is full")
	// run returns the number of writes. Where it gets to the last one that is asked for, that fails or ends the context.
	run := func(last int, failure error) (writes int, err error) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err = dump.Write(ctx, ix, dump.Moment{}, writerFunc(func(p []byte) (int, error) {
			if writes++; writes != last {
				return len(p), nil
			} else if failure == nil {
				cancel()
			}
			return len(p), failure
		}), dump.Options{})
		return writes, err
	}
	all, err := run(0, nil)
	if err != nil || all < 8 {
		t.Fatalf("%d writes, %v", all, err)
	}
	for last := 1; last <= all; last++ {
		if writes, err := run(last, errFull); writes != last || !errors.Is(err, errFull) {
			t.Errorf("write %d failed: %d writes, %v", last, writes, err)
		}
		// Once all the objects are out, the file may as well be finished.
		if writes, err := run(last, nil); last < all-1 && (writes != last || !errors.Is(err, target.ErrTimeLimit)) {
			t.Errorf("the context ended at write %d: %d writes, %v", last, writes, err)
		}
	}
}
