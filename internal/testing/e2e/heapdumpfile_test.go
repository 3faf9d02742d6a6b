package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"github.com/jsa-tools/jsa"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const (
	overflowingThread = "secret-worker"
	overflowingEntry  = "Overflowing$Entry"
)

// overflow returns a JVM that has had an OutOfMemoryError, and the dump that it left.
func overflow(t *testing.T, jdk jvmtest.JDK) (vm *jvmtest.JVM, path string) {
	vm = jdk.Start(t, jvmtest.Fixture{Class: "Overflowing", Args: []string{"secret-argument"}, Flags: jdk.Flags(jvmtest.Serial, "-Xint", "-Xmx64m", "-XX:+HeapDumpOnOutOfMemoryError")})
	vm.Send(t, overflowingThread)
	return vm, filepath.Join(vm.Dir, "java_pid"+vm.Target()+".hprof")
}

func checkEntries(t *testing.T, vm *jvmtest.JVM, path string) {
	t.Helper()
	if got, want := jvmtest.JSON[histoResult](t, "histo", path).rows().ByName()[overflowingEntry].Instances, vm.Truth.Int(t, "entries")+1; got != want {
		t.Errorf("%s has %d entries, want %d", path, got, want)
	}
}

func TestTheDumpOfAnOutOfMemoryErrorLeadsWithItsThread(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Legacy.With(jvmtest.Matrix), func(t *testing.T, jdk jvmtest.JDK) {
		vm, path := overflow(t, jdk)
		checkEntries(t, vm, path)
		for _, command := range []string{"stack", "retained", "info"} {
			text := jvmtest.Text(t, command, path)
			if lines := strings.Split(text, "\n"); command != "info" {
				text = strings.Join(lines[:min(len(lines), 8)], "\n")
			}
			checkMentions(t, text, overflowingThread, "memory", "Overflowing.overflow(Overflowing.java:")
		}
		if got := jvmtest.JSON[dumpInfo](t, "info", path).Dump; got.OutOfMemory.Thread != overflowingThread || got.Sizes != "inferred" || !got.CompressedOops {
			t.Errorf("info says %+v", got)
		}
		tree := jvmtest.JSON[heldTree](t, "retained", "--top", "0", path)
		if top := tree.Holders[0]; top.Path != "Overflowing.CACHE" || top.Entries != vm.Truth.Int(t, "entries") {
			t.Errorf("the biggest holder is %+v", top)
		}
		rowAt(t, tree.Holders, `thread "secret-worker" in Overflowing.overflow()`)
		checkMentions(t, jvmtest.Text(t, "report", "-o", "-", path), overflowingThread, "Overflowing.overflow", "Overflowing.CACHE")
		if page := jvmtest.Text(t, "report", "--redact", "-o", "-", path); strings.Contains(page, "secret-") || !strings.Contains(page, "Overflowing.overflow") {
			t.Errorf("the redacted page is %s", page)
		}
	})
}

func TestHeapDumpsAsPeopleHaveThem(t *testing.T) {
	t.Parallel()
	vm, path := overflow(t, jvmtest.Any(t))
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := jvmtest.JSON[histoResult](t, "histo", path).rows()
	same := func(t *testing.T, args ...string) {
		t.Helper()
		if diff := cmp.Diff(want, jvmtest.JSON[histoResult](t, append([]string{"histo"}, args...)...).rows()); diff != "" {
			t.Errorf("histo %q differs:\n%s", args, diff)
		}
	}
	t.Run("packed", func(t *testing.T) {
		var plain bytes.Buffer
		w, _ := gzip.NewWriterLevel(&plain, gzip.BestSpeed)
		_, _ = w.Write(data)
		_ = w.Close()
		same(t, writeProgram(t, "no suffix", plain.Bytes()))
		packer, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
		same(t, writeProgram(t, "heap.zst", packer.EncodeAll(data, nil)))
	})
	t.Run("jmap -gz", func(t *testing.T) {
		blocks := filepath.Join(vm.Dir, "jmap.gz")
		mustRun(t, vm.JDK.Tool("jmap"), "-J-Xmx32m", "-J-Xint", "-dump:live,gz=1,file="+blocks, vm.Target())
		checkEntries(t, vm, blocks)
	})
	t.Run("cut short", func(t *testing.T) {
		r := jvmtest.Run(t, "histo", "--json", writeProgram(t, "cut.hprof", data[:len(data)-len(data)/4]))
		got := jvmtest.Decode[histoResult](t, r)
		if n := got.TotalBytes; r.Exit != 6 || got.Complete || n < want.Total().Bytes/4 || n >= want.Total().Bytes {
			t.Errorf("%d bytes, exit code %d, %+v", n, r.Exit, got.Outcome)
		}
		checkMentions(t, r.Stderr, "cut short")
		checkMentions(t, jvmtest.Fails(t, 6, "histo", writeProgram(t, "stub.hprof", data[:1000])), "cut short")
	})
	t.Run("assume", func(t *testing.T) {
		same(t, "--assume=-XX:+UseCompressedOops", path)
		if got := jvmtest.JSON[dumpInfo](t, "info", "--assume=-XX:+UseCompressedOops", path).Dump.Sizes; got != "stated" {
			t.Errorf("the sizes are %s", got)
		}
		checkMentions(t, jvmtest.Fails(t, 4, "histo", "--assume=-XX:-UseCompressedOops", path), "cannot have run with -XX:-UseCompressedOops")
	})
	t.Run("dump", func(t *testing.T) {
		again := filepath.Join(t.TempDir(), "again.hprof.gz")
		jvmtest.Text(t, "dump", "--all", "-o", again, path)
		same(t, again)
		redacted := jvmtest.Text(t, "dump", "--redact", "-o", "-", path)
		if strings.Contains(redacted, "secret-") || !bytes.Contains(data, []byte("secret-")) {
			t.Error("the secrets should be in the JVM's dump, and only there")
		}
		checkEntries(t, vm, writeProgram(t, "redacted.hprof", []byte(redacted)))
	})
	t.Run("diff", func(t *testing.T) {
		vm.Send(t, "another")
		type row struct {
			Name   string
			Change struct{ Instances int64 }
		}
		if got := jvmtest.JSON[struct{ Classes []row }](t, "diff", path, vm.Target()).Classes; !slices.ContainsFunc(got, func(r row) bool { return r.Name == overflowingEntry && r.Change.Instances == 1 }) {
			t.Errorf("one entry was added, and diff says %+v", got)
		}
	})
	t.Run("commands", func(t *testing.T) { checkCommandsOnDump(t, path) })
	t.Run("library", func(t *testing.T) { checkLibraryOnDump(t, path, int(vm.Truth.Int(t, "entries"))+1) })
}

func checkCommandsOnDump(t *testing.T, path string) {
	for command, says := range map[string]string{
		"instances Overflowing.Entry": "501", "inspect Overflowing.CACHE[3].data": "long[1000]", "path Overflowing.Entry": "Overflowing.CACHE",
		"footprint Overflowing.CACHE": overflowingEntry, "duplicates": "long[", "estimate": "-XX:-UseCompressedOops", "loaders": "app", "props": "secret-argument",
	} {
		checkMentions(t, jvmtest.Text(t, append(strings.Fields(command), path)...), says)
	}
	mirror := jvmtest.JSON[struct{ Result struct{ Address string } }](t, "inspect", "Overflowing.class", path).Result.Address
	if got := jvmtest.JSON[struct{ Classes []struct{ Address string } }](t, "classes", "Overflowing", path).Classes[0].Address; got != mirror {
		t.Errorf("the class is at %s, and its mirror at %s", got, mirror)
	}
	for _, command := range []string{
		"flags", "counters", "compressed-refs", "layout java.lang.String", "vmstructs", "whatis " + mirror, "stack -l", "stack --mixed",
		"profile -o -", "probes", "trace gc", "snapshot -o " + filepath.Join(t.TempDir(), "snap"),
	} {
		r := jvmtest.Run(t, append(strings.Fields(command), path)...)
		if r.Exit == 0 || r.Stdout != "" || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, "running JVM") {
			t.Errorf("this should be refused in one line: %v", r)
		}
	}
}

func checkLibraryOnDump(t *testing.T, path string, want int) {
	jvm, err := jsa.OpenFile(path, jsa.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()
	count := func(v *jsa.View) (n int, _ error) {
		classes, err := v.FindClasses(overflowingEntry)
		if err != nil {
			return 0, err
		}
		entries, err := v.Objects(classes...)
		if err != nil {
			return 0, err
		}
		for entry := range entries {
			if n++; entry.Ref("data").Err() != nil {
				return 0, entry.Ref("data").Err()
			}
		}
		return n, nil
	}
	held, holdErr := jsa.Hold(t.Context(), jvm, count)
	captured, err := jsa.Capture(t.Context(), jvm, count)
	if held != want || captured != want || errors.Join(holdErr, err) != nil || !jvm.Report().Complete {
		t.Errorf("Hold counts %d (%v) and Capture %d (%v), want %d", held, holdErr, captured, err, want)
	}
	if _, err := jsa.Peek(t.Context(), jvm, func(v *jsa.View) (int, error) { return 0, v.Read(make([]byte, 8), 0) }); !errors.Is(err, jsa.ErrUnsupported) {
		t.Errorf("reading raw memory gives %v", err)
	}
}
