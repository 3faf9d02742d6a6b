package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

type dumpResult struct {
	jvmtest.Outcome
	File    string `json:"file"`
	Bytes   int64  `json:"bytes"`
	Objects int64  `json:"objects"`
}

func startDumped(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) *jvmtest.JVM {
	// Nothing collects after the fixture has made its garbage.
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Dumped", Flags: jdk.Flags(gc, append(flags, "-Xms256m", "-Xmx256m", "-Xmn64m")...)})
	vm.Send(t, "litter")
	return vm
}

// dump runs jsa dump, and checks what it says of the file.
func (r *dumpReader) dump(t *testing.T, args ...string) (jvmtest.Truth, []byte) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "jsa.hprof")
	result := jvmtest.JSON[dumpResult](t, append([]string{"dump", "-o", path}, args...)...)
	facts := r.read(t, path)
	data, err := os.ReadFile(path)
	if err != nil || result.File != path || result.Bytes != int64(len(data)) || result.Objects != facts.Int(t, "objects") {
		t.Errorf("jsa says %+v of %d bytes with %s objects (%v)", result, len(data), facts["objects"], err)
	}
	return facts, data
}

func (r *dumpReader) parse(t *testing.T, data []byte) jvmtest.Truth {
	t.Helper()
	path := filepath.Join(t.TempDir(), "copy.hprof")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return r.read(t, path)
}

func TestDump(t *testing.T) {
	t.Parallel()
	r := startDumpReader(t)
	t.Run("matrix", func(t *testing.T) {
		t.Parallel()
		jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) { r.compareWithJcmd(t, jdk, gc) })
	})
	t.Run("smoke", func(t *testing.T) {
		t.Parallel()
		jvmtest.Each(t, jvmtest.Smoke, func(t *testing.T, jdk jvmtest.JDK) { r.compareWithJcmd(t, jdk, jvmtest.G1) })
	})
	for _, flags := range []string{"-XX:+UseCompactObjectHeaders", "-XX:-UseCompressedOops -XX:ObjectAlignmentInBytes=16"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			r.compareWithJcmd(t, jvmtest.Need(t, "25"), jvmtest.G1, strings.Fields(flags)...)
		})
	}
	t.Run("options", func(t *testing.T) {
		t.Parallel()
		r.checkOptions(t, startDumped(t, jvmtest.Any(t), jvmtest.G1))
	})
	t.Run("limits and frames", func(t *testing.T) {
		t.Parallel()
		r.checkWriter(t, startDumped(t, jvmtest.Any(t), jvmtest.Serial))
	})
}

func (r *dumpReader) compareWithJcmd(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector, flags ...string) {
	vm := startDumped(t, jdk, gc, flags...)
	live, _ := r.dump(t, vm.Target())
	all, _ := r.dump(t, "--all", vm.Target())
	histo := jvmtest.JSON[histoResult](t, "histo", vm.Target()).rows()
	// jcmd would cut the path of t.TempDir at an equals sign in the name of the test.
	path := filepath.Join(vm.Dir, "jcmd.hprof")
	vm.Jcmd(t, "GC.heap_dump", path)
	want := r.read(t, path)

	// Not every collector collects for jcmd, so what is garbage comes from the fixture.
	want["count Dumped$Dropped"], want["count Dumped$Weak"] = "0", "0"
	want["root OnStack"], want["root OnVirtualStack"] = "Dumped$OnStack < Java frame", "none"
	if jdk.Release >= 21 {
		want["root OnVirtualStack"] = "Dumped$OnVirtualStack < Java frame"
	}
	sameFacts(t, live, want, "count ", "value ", "path ", "root ")
	if frame := regexp.MustCompile(`Dumped\.hold\(Dumped\.java:\d+\)`).FindString(want["frames"]); frame == "" || !strings.Contains(live["frames"], frame) {
		t.Errorf("OnStack is held by the frames %s, and in jcmd's dump by %s", live["frames"], want["frames"])
	}
	if want["count Dumped$Weak"] = "1"; slices.Contains(jvmtest.Walkable, gc) {
		want["count Dumped$Dropped"] = "100"
	}
	sameFacts(t, all, want, "count ", "value ", "path ", "root ")

	// Of the mirrors only those of primitive types are instances in a dump.
	const primitiveTypes = 9
	objects := histo.Total().Instances - histo.ByName()["java.lang.Class"].Instances + primitiveTypes
	if got := all.Int(t, "objects"); math.Abs(float64(got-objects)) > 0.01*float64(objects) {
		t.Errorf("--all has %d objects, and the histogram %d", got, objects)
	}
}

func (r *dumpReader) checkOptions(t *testing.T, vm *jvmtest.JVM) {
	want, plain := r.dump(t, vm.Target())
	everything := []string{"count ", "value ", "path ", "root ", "objects"}

	redacted, data := r.dump(t, "--redact", vm.Target())
	sameFacts(t, redacted, want, "count ", "path ", "root ", "objects")
	for _, secret := range []string{"hunter2-secret", "static text", "\x5e\xc2\xe7\x5e\xc2\xe7\x5e\xc2", "\x7a\x6b\x5c\x4d"} {
		if !bytes.Contains(plain, []byte(secret)) || bytes.Contains(data, []byte(secret)) {
			t.Errorf("%q should be in the plain dump, and only there", secret)
		}
	}
	if len(data) != len(plain) {
		t.Errorf("--redact wrote %d bytes, want %d", len(data), len(plain))
	}

	sameFacts(t, r.parse(t, []byte(jvmtest.Text(t, "dump", "-o", "-", vm.Target()))), want, everything...)

	packed := filepath.Join(t.TempDir(), "jsa.hprof.gz")
	jvmtest.Text(t, "dump", "-o", packed, vm.Target())
	data, _ = os.ReadFile(packed)
	unpacker, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(unpacker)
	}
	if err != nil {
		t.Fatal(err)
	}
	sameFacts(t, r.parse(t, data), want, everything...)

	all, _ := r.dump(t, "--all", vm.Target())
	snapshot := filepath.Join(t.TempDir(), "jvm.snap")
	jvmtest.Text(t, "snapshot", "-o", snapshot, vm.Target())
	vm.Kill()
	got, _ := r.dump(t, snapshot)
	sameFacts(t, got, want, everything...)
	got, _ = r.dump(t, "--all", snapshot)
	sameFacts(t, got, all, everything...)
}

// checkWriter sets what the command line cannot: a low limit on segments, and frames.
func (r *dumpReader) checkWriter(t *testing.T, vm *jvmtest.JVM) {
	const limit = 1_200_000
	want, _ := r.dump(t, vm.Target())
	jvm, err := attach.Open(t.Context(), vm.Target(), attach.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()
	var file bytes.Buffer
	var expected target.Size
	options := dump.Options{SegmentLimit: limit, Expect: func(size target.Size) error { expected = size; return nil }}
	var moment dump.Moment
	resolved := func(v *attach.View) (err error) {
		classes, err := v.Heap.Classes()
		if err == nil {
			moment.Resolved, err = v.VM.ResolvedReferences(classes)
		}
		return err
	}
	_, err = attach.Analyse(t.Context(), jvm, attach.Want{InStop: resolved}, func(ix *heap.Index) (int64, error) {
		moment.Stacks = madeUpStacks(ix)
		return dump.Write(t.Context(), ix, moment, &file, options)
	})
	if err != nil {
		t.Fatal(err)
	}
	got := r.parse(t, file.Bytes())
	sameFacts(t, got, want, "count ", "value sample", "path ", "objects")
	// What is left of a segment after an array's header, which has 18 or 25 bytes.
	if !strings.Contains(got["value longs"], "length 149997 ") || !strings.Contains(got["value sparse"], "length 149996 ") {
		t.Errorf("truncated arrays: %s, %s", got["value longs"], got["value sparse"])
	}
	if warnings := strings.Join(jvm.Report().Warnings, "\n"); !strings.Contains(warnings, "only 149997 of its 200000 elements") {
		t.Errorf("warnings: %s", warnings)
	}
	if got["frames"] != "[Dumped.outer(Dumped.java:7)]" {
		t.Errorf("the frames that hold OnStack: %s", got["frames"])
	}

	const fileHeader, recordHeader, segmentTag = 31, 9, 0x1C
	segments := 0
	for rest := file.Bytes()[fileHeader:]; len(rest) > 0; {
		length := int(binary.BigEndian.Uint32(rest[recordHeader-4:]))
		if rest[0] == segmentTag {
			segments++
		}
		if length > limit {
			t.Errorf("a record has %d bytes", length)
		}
		rest = rest[recordHeader+length:]
	}
	if extra := file.Len() - int(expected); extra < 0 || extra > segments*recordHeader {
		t.Errorf("%d bytes were announced, and %d written in %d segments", expected, file.Len(), segments)
	}
}

// madeUpStacks gives each thread two frames, of which the outer holds all its roots.
func madeUpStacks(set *heap.Index) map[target.Address][]*dump.Frame {
	classes, _ := set.Classes()
	main := classes[slices.IndexFunc(classes, func(c *heap.Class) bool { return c.Name == "Dumped" })].Address
	held, stacks := map[target.Address][]target.Address{}, map[target.Address][]*dump.Frame{}
	for _, root := range set.Roots() {
		held[root.Thread] = append(held[root.Thread], root.Address)
	}
	for _, root := range set.Roots() {
		if root.Kind == heap.RootThread {
			stacks[root.Address] = []*dump.Frame{
				{Class: main, Method: "inner", Signature: "()V", SourceFile: "Dumped.java", Line: hprof.LineNative},
				{Class: main, Method: "outer", Signature: "()V", SourceFile: "Dumped.java", Line: 7, Holds: held[root.Thread]},
			}
		}
	}
	return stacks
}
