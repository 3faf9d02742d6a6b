package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestKeysAndThreadsInPaths(t *testing.T) {
	t.Parallel()
	collectors := map[int]jvmtest.Collector{8: jvmtest.Parallel, 11: jvmtest.Serial, 17: jvmtest.G1, 21: jvmtest.GenZGC, 25: jvmtest.G1, 27: jvmtest.Shenandoah}
	jvmtest.Each(t, jvmtest.Set{"8", "11", "17", "21", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		gc := collectors[jdk.Release]
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Keyed", Flags: jdk.Flags(gc, uncollected(gc)...)})
		ask, _ := startShell(t, vm.Target())
		checkKeys(t, vm, ask)
		checkNamedThreads(t, vm, ask)
		checkPrintedAddresses(t, vm)
		checkKeysInReport(t, vm)

		paths := jvmtest.Decode[heldPath](t, ask("path Keyed.Context")).Paths
		if len(paths) != 2 || paths[0].Root != `200 threads "pool-1-thread-*"` || paths[0].Instances != 200 || paths[1].Instances != 3 {
			t.Errorf("the contexts have %d paths, which start with %+v", len(paths), paths[:min(len(paths), 2)])
		}
	})
}

func checkKeys(t *testing.T, vm *jvmtest.JVM, ask func(string) jvmtest.Result) {
	type number struct{ Result struct{ Value int64 } }
	for id := range vm.Truth.Int(t, "values") {
		typed := vm.Truth.Get(t, fmt.Sprint("value ", id))
		if got := jvmtest.Decode[number](t, ask("inspect "+typed+".id")).Result.Value; got != id {
			t.Errorf("%s is the value %d, want %d", typed, got, id)
		}
		if path := jvmtest.Decode[heldPath](t, ask("path "+typed)); path.Expr != typed || len(path.Steps) != 4 || !strings.HasSuffix(typed, path.Steps[3].Via) {
			t.Errorf("%s has the path %+v", typed, path)
		}
		// A running JVM is read in another way.
		if id%40 == 0 && jvmtest.JSON[number](t, "inspect", typed+".id", vm.Target()).Result.Value != id {
			t.Errorf("%s is not the value %d", typed, id)
		}
	}
	jvmtest.Fails(t, 5, "inspect", `Keyed.MAPS[11]["absent"]`, vm.Target())
	jvmtest.Fails(t, 2, "inspect", `Keyed.MAPS[25][-42]`, vm.Target())
}

func checkNamedThreads(t *testing.T, vm *jvmtest.JVM, ask func(string) jvmtest.Result) {
	jvmtest.Fails(t, 2, "inspect", `thread "twin"`, vm.Target())
	jvmtest.Fails(t, 5, "inspect", `thread "absent"`, vm.Target())
	found := 0
	for _, row := range jvmtest.Decode[heldTree](t, ask("retained --depth 2 --top 10")).Holders {
		for _, local := range row.Holders {
			if strings.HasPrefix(local.Path, "thread ") && local.Class == "[I" && local.Entries >= 100_000 {
				checkInspects(t, vm, local.Path, local.Address)
				found++
			}
		}
	}
	if found != 3 {
		t.Errorf("%d threads hold their arrays, want 3", found)
	}
}

func checkPrintedAddresses(t *testing.T, vm *jvmtest.JVM) {
	for form, args := range map[string][]string{
		`java\S+ @(0x\w+)`:          {"inspect", "Keyed.LOCAL"},
		`\S+\[3\] @(0x\w+)`:         {"inspect", "Keyed.HARMLESS"},
		`<0x0*(\w+)> \(a java\S+\)`: {"stack"},
		`\S+@(0x\w+)`:               {"layout", "Keyed"},
	} {
		match := regexp.MustCompile(form).FindStringSubmatch(jvmtest.Text(t, append(args, vm.Target())...))
		if match == nil {
			t.Fatalf("%s prints no %s", args, form)
		}
		address := "0x" + strings.TrimPrefix(match[1], "0x")
		checkInspects(t, vm, match[0], address)
		checkMentions(t, jvmtest.Text(t, "whatis", match[0], vm.Target()), address+" is the start of")
	}
}

func checkKeysInReport(t *testing.T, vm *jvmtest.JVM) {
	for _, flag := range []string{"--values", "--values=false", "--redact"} {
		file := filepath.Join(t.TempDir(), "report.html")
		jvmtest.Text(t, "report", flag, "-o", file, vm.Target())
		page, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if shown := strings.Contains(string(page), "secret-key"); shown != (flag == "--values") {
			t.Errorf("with %s, the page has a key: %t", flag, shown)
		}
		if shown := strings.Contains(string(page), "twin"); shown != (flag != "--redact") {
			t.Errorf("with %s, the page has a thread's name: %t", flag, shown)
		}
	}
}
