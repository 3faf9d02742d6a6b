package heapdump_test

import (
	"context"
	"errors"
	"flag"
	"io"
	"math/rand/v2"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/lookup/classname"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
)

var damagedDumps = flag.Uint64("damaged-dumps", 60, "how many dumps of built heaps to damage")

// ask opens a file and runs each kind of job on it. Any answer or error will do, in bounded memory and time.
func ask(t testing.TB, data []byte) (*attach.Session, error) {
	// The timer only turns a hang into a failure that names its test.
	const allocationLimit, hang = 512 << 20, 2 * time.Minute
	defer time.AfterFunc(hang, func() { debug.SetTraceback("all"); panic(t.Name() + " hangs") }).Stop()
	before := allocated()
	jvm, err := open(t, data)
	if err == nil {
		runJobs(t.Context(), jvm)
	}
	if n := allocated() - before; n > allocationLimit {
		t.Errorf("%d MB were allocated for a file of %d KB", n>>20, len(data)>>10)
	}
	return jvm, err
}

func runJobs(ctx context.Context, jvm *attach.Session) {
	_, _ = census.TakeHistogram(ctx, jvm, false)
	_, _ = stack.Take(ctx, jvm, stack.Query{Virtual: true})
	_, _ = readout.TakeLoaders(ctx, jvm)
	name, _ := classname.Parse(heaptest.RandomNode)
	_, _ = census.FindInstances(ctx, jvm, census.Query{Class: name, Limit: 10})
	for _, text := range []string{"app.Main.A", "app.References.ALL", "0x700000100", "0x10000220"} {
		e, _ := expr.Parse(text)
		_, _ = inspect.Take(ctx, jvm, inspect.Query{Expr: e, Limits: inspect.Limits{Depth: 4, Elements: 10, Text: 100}})
	}
	_, _ = holders.Retained(ctx, jvm, holders.Query{}, holders.Limits{Depth: 4, Width: 10})
	var disclosure report.Disclosure
	_, _ = report.Take(ctx, jvm, disclosure, nil)
	_, _ = dump.Take(ctx, jvm, io.Discard, dump.Options{All: true})
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func FuzzDump(f *testing.F) {
	for seed := range uint64(3) {
		f.Add(written(f, heaptest.Random(seed)))
	}
	narrow, _ := arrays(4)
	f.Add(narrow.data())
	f.Fuzz(func(t *testing.T, data []byte) { _, _ = ask(t, data) })
}

func TestADamagedDumpGivesAnAnswerOrAnError(t *testing.T) {
	heaptest.EachRandom(t, *damagedDumps, func(t *testing.T, b *heaptest.Builder) {
		data := written(t, b)
		random := rand.New(rand.NewPCG(uint64(len(data)), uint64(len(b.Objects))))
		file, _ := hprof.Parse(data)
		// Most bytes that are changed at random only end a segment or spoil the addresses. Swapped ids and names get further.
		var ids []int
		for at := range len(data) - 8 {
			if id := file.IDIn(data[at:]); b.At(id) != nil || len(file.Text(id)) > 3 {
				ids = append(ids, at)
			}
		}
		for range 1 + random.IntN(12) {
			switch at := ids[random.IntN(len(ids))]; random.IntN(6) {
			case 0:
				data[random.IntN(len(data))] ^= 1 << random.IntN(8)
			case 1:
				data[at+7] += 8
			default:
				copy(data[at:at+8], data[ids[random.IntN(len(ids))]:])
			}
		}
		_, _ = ask(t, data)
	})
}

func TestADumpThatIsCutAnywhereSaysSo(t *testing.T) {
	data, answers := written(t, heaptest.Random(0)), 0
	for size := len(data) - 1; size > len(hprof.Magic); size -= 307 {
		t.Run(strconv.Itoa(size), func(t *testing.T) {
			jvm, err := ask(t, data[:size])
			if errors.Is(err, mapped.ErrCutShort) {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			if answers++; jvm.Report().Complete || !strings.Contains(strings.Join(jvm.Report().Warnings, ""), "cut short") {
				t.Errorf("the report is %+v", jvm.Report())
			}
		})
	}
	if answers < 10 {
		t.Errorf("only %d cut files could be read", answers)
	}
}

// Each of these files has what no JVM writes. Most could take memory or time in the square of their size.
func TestAContrivedDumpTakesBoundedMemory(t *testing.T) {
	const many = 20_000
	long, reference := strings.Repeat("n", 60_000), field{"f", heap.Reference}
	for name, build := range map[string]func(*file){
		"deep inheritance": func(f *file) {
			super := f.object
			for range 4000 {
				super = f.class("A", super, nil, slices.Repeat([]field{reference}, 20))
				f.instance(f.allocate(1<<20), super, nil)
			}
		},
		"heirs of many fields": func(f *file) {
			super := f.class("A", f.object, nil, slices.Repeat([]field{reference}, many))
			for range many {
				f.instance(f.allocate(1<<20), f.class("B", super, nil, nil), nil)
			}
		},
		"a circle of classes": func(f *file) { f.class("A", f.class("B", f.top+256, nil, nil), nil, nil) },
		"classes of one long name": func(f *file) {
			for range many {
				f.class(long, f.object, nil, nil)
			}
		},
		"frames of one long name": func(f *file) {
			var frames []hprof.ID
			for id := range hprof.ID(many) {
				f.table(hprof.TagFrame, f.ids(id+1, f.text(long), f.text(long), f.text(long)), u4(1), u4(1))
				frames = append(frames, id+1)
			}
			f.table(hprof.TagTrace, u4(1), u4(1), u4(many), f.ids(frames...))
		},
		"many statics": func(f *file) {
			f.class("app/Main", f.object, slices.Repeat([]field{{"A", heap.Reference}}, 60_000), nil)
		},
		"large mirrors": func(f *file) {
			*f = *newFile(8, slices.Repeat([]field{reference}, many)...)
			for range many / 2 {
				f.allocate(1 << 20)
				f.class("A", f.object, nil, nil)
			}
		},
		"a second class of mirrors": func(f *file) { f.instance(f.allocate(16), f.class(heap.MirrorClass, f.object, nil, nil), nil) },
		"a reference whose links are bytes": func(f *file) {
			links := []field{{"referent", heap.Byte}, {"next", heap.Byte}, {"discovered", heap.Byte}}
			f.add(hprof.TagRootUnknown, f.instance(f.allocate(16), f.class("java/lang/ref/Reference", f.object, nil, links), make([]byte, 3)))
		},
		"an array that is a reference": func(f *file) {
			links := []field{{"referent", heap.Reference}, {"next", heap.Reference}, {"discovered", heap.Reference}}
			f.class("[B", f.class("java/lang/ref/Reference", f.object, nil, links), nil, nil)
			f.add(hprof.TagRootUnknown, f.bytesAt(f.allocate(16), 0))
		},
		"huge gaps": func(f *file) {
			for range 15 {
				f.add(hprof.TagRootUnknown, f.bytesAt(f.allocate(1<<40), 8))
			}
		},
		"objects at one address": func(f *file) {
			for length := range many {
				f.add(hprof.TagRootUnknown, f.bytesAt(f.top, length%100))
			}
		},
		"huge stack chunks": func(f *file) {
			chunk := f.class(heap.ChunkClass, f.object, nil, []field{{"size", heap.Int}})
			for range 4 {
				f.instance(f.allocate(2<<30), chunk, u4(1<<27))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFile(8)
			build(f)
			if _, err := ask(t, f.data()); err != nil && !errors.Is(err, mapped.ErrForeign) {
				t.Error(err)
			}
		})
	}
}
