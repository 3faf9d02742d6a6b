package heapdump_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/analysis/waste"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/jvm/heapdump"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
	"github.com/jsa-tools/jsa/target"
)

// written dumps all of a built heap in small segments. Each thread gets a frame.
func written(t testing.TB, b *heaptest.Builder) []byte {
	b.Static("java.lang.VersionProps.VERSION_NUMBER", b.String(fmt.Sprint(b.Release)))
	moment := dump.Moment{Stacks: map[target.Address][]*dump.Frame{}}
	for _, o := range b.Objects {
		if o.Class.Name == heap.ThreadClass {
			moment.Stacks[o.Address] = []*dump.Frame{{Class: b.Named("app.Main").Address, Method: "run", Signature: "()V", Line: 7}}
		}
	}
	var data bytes.Buffer
	if _, err := dump.Write(t.Context(), b.Index(t, heap.All), moment, &data, dump.Options{SegmentLimit: 1000}); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

// contents describes an object by all but its layout: the builder's is not HotSpot's.
func contents(o heap.Object) string {
	text := fmt.Sprintln(o.Address, o.Class.Name)
	fields, _ := o.Class.InstanceFields()
	get := o.Get
	if of, _ := o.Mirrored(); o.Class.IsArray() {
		elements, err := o.Elements(0, o.Length)
		return text + fmt.Sprintln(o.Size, elements, err)
	} else if of != nil {
		fields, _ = of.Fields()
		fields = slices.DeleteFunc(slices.Clone(fields), func(f heap.Field) bool { return !f.IsStatic() })
		text += of.Name
	}
	var values []string
	for _, f := range fields {
		if value, err := get(f); !f.Injected {
			values = append(values, fmt.Sprintln(f.DeclaredIn.Name, f.Name, value, err))
		}
	}
	slices.Sort(values)
	return text + strings.Join(values, "")
}

func TestADumpGivesBackTheHeapThatWasWritten(t *testing.T) {
	heaptest.EachRandom(t, 30, func(t *testing.T, b *heaptest.Builder) {
		jvm, err := open(t, written(t, b))
		if err != nil {
			t.Fatal(err)
		}
		if got := jvm.Settings(); got.Release != b.Release || got.Format.HeaderSize != b.Format.HeaderSize || got.Format.Oops.Size != b.Format.Oops.Size {
			t.Fatalf("%s is taken for %+v", b.Name, got)
		}
		same := func(h *heap.Heap) error {
			for _, o := range b.Objects {
				if got, want := h.At(o.Address), contents(b.Heap().At(o.Address)); got.Class == nil || contents(got) != want {
					return fmt.Errorf("%s (%w) should be %s", contents(got), got.Err(), want)
				}
			}
			return nil
		}
		if _, err := attach.HoldHeap(t.Context(), jvm, attach.Objects, func(v *attach.HeapView) (bool, error) { return true, same(v.Heap) }); err != nil {
			t.Fatal(err)
		}
		live, err := attach.Analyse(t.Context(), jvm, attach.Want{}, func(ix *heap.Index) (live []target.Address, err error) {
			for o := range ix.Objects(ix.Whole()) {
				live = append(live, o.Address)
			}
			return live, same(ix.Heap)
		})
		if want := b.InScope(heap.Live); err != nil || !slices.Equal(live, want) {
			t.Errorf("live are %v (%v), want %v", live, err, want)
		}
		info, err := readout.TakeInfo(t.Context(), jvm, false)
		if err != nil || info.Dump.Objects != int64(len(b.Objects)) || !jvm.Report().Complete {
			t.Errorf("%+v, %v, %+v; want %d objects", info.Dump, err, jvm.Report(), len(b.Objects))
		}
	})
}

// arrays has a byte[] of each short length, as a 32-bit JVM lays them out.
func arrays(idSize int) (_ *file, size target.Size) {
	f := newFile(idSize)
	for length := range 30 {
		one := target.Size(12 + length).AlignUp(8)
		f.bytesAt(f.allocate(int(one)), length)
		size += one
	}
	return f, size
}

func TestEachFormOfAFile(t *testing.T) {
	f, size := arrays(4)
	wide, _ := arrays(8)
	for name, c := range map[string]struct {
		data     []byte
		complete bool
	}{
		"ids of 4 bytes":          {f.data(), true},
		"ids of 8 bytes":          {wide.data(), true},
		"version 1.0.1":           {append(f.start("1.0.1"), record(hprof.TagHeap, f.segment)...), true},
		"no end":                  {append(f.start("1.0.2"), record(hprof.TagSegment, f.segment)...), false},
		"a segment with no size":  {slices.Concat(f.start("1.0.2"), record(hprof.TagSegment), f.segment), false},
		"an unknown kind of root": {slices.Concat(f.start("1.0.2"), record(hprof.TagSegment, f.segment, bytes.Repeat([]byte{0x77}, 9)), record(hprof.TagEnd)), false},
	} {
		jvm, err := open(t, c.data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		tallies, err := attach.HoldHeap(t.Context(), jvm, attach.WholeHeap, func(v *attach.HeapView) (heap.Census, error) { return v.Census(heap.CensusOptions{}) })
		found := slices.ContainsFunc(tallies.Classes, func(c heap.Tally) bool { return c.Class.Name == "[B" && c.Instances == 30 && c.Bytes == size })
		if err != nil || !found || jvm.Sizing() != heapdump.Inferred || jvm.Report().Complete != c.complete {
			t.Errorf("%s: %+v, %v, %+v", name, tallies, err, jvm.Report())
		}
	}
}

func TestObjectsAreFoundInAnyOrderAndOverlapsAreTold(t *testing.T) {
	lengths := slices.Repeat([]int{100, 3000, 36, 44, 5000, 52, 60, 40_000, 900}, 60)
	for name, c := range map[string]struct {
		// step is the distance, in objects, between those that follow each other in the file.
		step, overlap int
	}{
		"ascending": {1, 0}, "descending": {len(lengths) - 1, 0}, "scattered": {77, 0}, "overlapping": {1, 8},
	} {
		f, _ := arrays(4)
		var addresses []hprof.ID
		for _, length := range lengths {
			addresses = append(addresses, f.allocate(int(target.Size(12+length).AlignUp(8))-c.overlap))
		}
		for n := range lengths {
			i := n * c.step % len(lengths)
			f.bytesAt(addresses[i], lengths[i])
			f.segment[len(f.segment)-1] = byte(i)
		}
		jvm, err := open(t, f.data())
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		_, err = attach.Analyse(t.Context(), jvm, attach.Want{Scope: heap.All}, func(ix *heap.Index) (none struct{}, _ error) {
			for i := 0; i < len(lengths) && c.overlap == 0; i++ {
				if o, found := ix.Object(addresses[i]); !found || o.Length != lengths[i] || o.Bytes()[12+o.Length-1] != byte(i) {
					t.Errorf("%s: the array of %d bytes at %v is lost or changed", name, lengths[i], addresses[i])
				}
			}
			return none, nil
		})
		if err != nil || jvm.Report().Complete != (c.overlap == 0) {
			t.Errorf("%s: %v, %+v", name, err, jvm.Report())
		}
	}
}

func TestAnOldStringHasOnlyItsPartOfAnArray(t *testing.T) {
	f, _ := arrays(4)
	class := f.class(heap.StringClass, f.object, nil, []field{{"value", heap.Reference}, {"offset", heap.Int}, {"count", heap.Int}})
	shared := f.add(hprof.TagPrimitiveArray, f.allocate(24), u4(0), u4(5), []byte{hprof.Types[heap.Char].Code}, []byte("\x00a\x00b\x00-\x00a\x00b"))
	var last hprof.ID
	for _, part := range [][2]int{{0, 5}, {0, 2}, {3, 2}} {
		last = f.add(hprof.TagRootUnknown, f.instance(f.allocate(24), class, slices.Concat(f.ids(shared), u4(part[0]), u4(part[1]))))
	}
	jvm, err := open(t, f.data())
	if err != nil {
		t.Fatal(err)
	}
	found, err := attach.Analyse(t.Context(), jvm, attach.Want{}, func(ix *heap.Index) (waste.Result, error) {
		if text, err := ix.At(last).Name(); text != "ab" {
			t.Errorf("the last String is %q (%v)", text, err)
		}
		return waste.Of(t.Context(), ix, 10)
	})
	if groups := found.Strings.Groups; err != nil || len(groups) != 1 || groups[0].Value != "ab" || groups[0].Copies != 2 {
		t.Errorf("the duplicates are %+v (%v)", found, err)
	}
	// A 32-bit JVM has no estimates, and the rest of a report.
	var disclosure report.Disclosure
	if _, err := report.Take(t.Context(), jvm, disclosure, nil); err != nil {
		t.Error(err)
	}
}

func TestSizesThatCannotBeToldAreCalledAGuess(t *testing.T) {
	jvm, err := open(t, newFile(8).data())
	if err == nil {
		_, err = census.TakeHistogram(t.Context(), jvm, false)
	}
	if err != nil || jvm.Sizing() != heapdump.Guessed || jvm.Report().Complete {
		t.Fatal(err, jvm.Report())
	}
}

func TestOpeningEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := openWithin(ctx, t, newFile(8).data()); !errors.Is(err, target.ErrTimeLimit) {
		t.Errorf("got %v", err)
	}
}

func TestOtherDumpsAreNamed(t *testing.T) {
	f := newFile(4)
	for says, data := range map[string][]byte{
		"Android":         append(f.start("1.0.3"), record(hprof.TagHeap, f.segment)...),
		"OpenJ9":          []byte("\x00\x12portable heap dump\x00\x00\x00\x06"),
		"unknown version": f.start("2.0.0"),
		"an id has 0":     (&file{}).start("1.0.2"),
	} {
		if _, err := open(t, data); !errors.Is(err, mapped.ErrForeign) || !strings.Contains(err.Error(), says) {
			t.Errorf("%v should say %q", err, says)
		}
	}
}
