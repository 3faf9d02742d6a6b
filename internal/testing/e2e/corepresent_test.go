package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type clockInfo struct {
	Started  time.Time
	UptimeMS *int64 `json:"uptime_ms"`
}

func TestCoreDoesNotReadTheCountersOfToday(t *testing.T) {
	t.Parallel()
	vm := startStill(t, jvmtest.Need(t, "8"), jvmtest.Serial, "-XX:+UsePerfData")
	// The JVM cannot remove its file when it dies of this signal.
	t.Cleanup(func() { removePerfData(vm.Target()) })
	core := kernelCore(t, vm.PID, vm.Dir)
	for _, file := range []string{core, takeSnapshot(t, core).File} {
		r := jvmtest.Run(t, "counters", "--json", file)
		if got := jvmtest.Decode[struct{ Counters map[string]any }](t, r); r.Exit != 6 || len(got.Counters) > 0 {
			t.Errorf("want no counters and exit 6 from %v", r)
		}
		r = jvmtest.Run(t, "info", "--json", file)
		if got := jvmtest.Decode[clockInfo](t, r); r.Exit != 6 || got.UptimeMS != nil {
			t.Errorf("want no uptime and exit 6 from %v", r)
		}
	}
}

func removePerfData(pid string) {
	names, _ := filepath.Glob("/tmp/hsperfdata_*/" + pid)
	for _, name := range names {
		_ = os.Remove(name)
	}
}

func TestUptimeOfACoreIsNotItsFilesAge(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"17", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startStill(t, jdk, jvmtest.Serial, "-XX:+UsePerfData", "-XX:+PerfDisableSharedMem")
		// JDK 25 no longer samples its clock.
		ticking := jdk.Release < 25
		var ticked int64
		pollUntil(t, "the JVM to have run for a while", func() bool {
			ticked, _ = jvmtest.JSON[struct{ Counters map[string]json.Number }](t, "counters", "sun.os.hrt", vm.Target()).Counters["sun.os.hrt.ticks"].Int64()
			ticked /= 1e6
			return !ticking || ticked > 300
		})
		started := jvmtest.JSON[clockInfo](t, "info", vm.Target()).Started
		core := kernelCore(t, vm.PID, vm.Dir)
		most, later := time.Since(started).Milliseconds()+1000, time.Now().Add(48*time.Hour)
		if err := os.Chtimes(core, later, later); err != nil {
			t.Fatal(err)
		}
		for _, file := range []string{core, takeSnapshot(t, core).File} {
			r := jvmtest.Run(t, "info", "--json", file)
			switch got := jvmtest.Decode[clockInfo](t, r); {
			case !got.Started.Equal(started):
				t.Errorf("want the start %v from %v", started, r)
			case ticking && (r.Exit != 0 || got.UptimeMS == nil || *got.UptimeMS < ticked-1 || *got.UptimeMS > most):
				t.Errorf("want an uptime of %d to %d ms from %v", ticked, most, r)
			case !ticking && (r.Exit != 6 || got.UptimeMS != nil):
				t.Errorf("want no uptime and exit 6 from %v", r)
			}
			if r := jvmtest.Run(t, "report", file, "-o", "-"); r.Exit != 0 || strings.Contains(r.Stdout, "<dt>Uptime") != ticking || strings.Contains(r.Stdout, "uptime is left out") == ticking {
				t.Errorf("want a whole report that has the uptime or says why not, and got exit %d: %s", r.Exit, r.Stderr)
			}
			if text := jvmtest.Run(t, "stack", file).Stdout; strings.Contains(text, later.Format(time.DateOnly)) || strings.Contains(text, "0001-01-01") {
				t.Errorf("the thread dump has a date that the core does not give:\n%.200s", text)
			}
		}
	})
}

// A core with the kernel's default filter lacks the read-only part of an archive that was not relocated.
func TestCoreTakesOnlyItsOwnClassArchive(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"8", "11", "17", "25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		dir := t.TempDir()
		archive, list := filepath.Join(dir, "app.jsa"), filepath.Join(dir, "classes")
		flags := []string{"-XX:+UnlockDiagnosticVMOptions", "-XX:+IgnoreUnrecognizedVMOptions", "-XX:ArchiveRelocationMode=0", "-XX:SharedArchiveFile=" + archive}
		dump := func(classes ...string) {
			if err := os.WriteFile(list, []byte(strings.Join(classes, "\n")+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			mustRun(t, slices.Concat([]string{jdk.Tool("java")}, flags, []string{"-Xshare:dump", "-Xmx128m", "-XX:SharedClassListFile=" + list})...)
		}
		dump("java/lang/Object", "java/util/ArrayList")
		vm := startStill(t, jdk, jvmtest.Serial, append(flags, "-Xshare:on")...)
		leaveOutFiles(t, vm.PID)
		live := jvmtest.Text(t, "histo", vm.Target())
		core := kernelCore(t, vm.PID, vm.Dir)
		for _, file := range []string{core, takeSnapshot(t, core).File} {
			if r := jvmtest.Run(t, "histo", file); r.Exit != 0 || r.Stdout != live || r.Stderr != "" {
				t.Errorf("want the live JVM's histogram from %v", r)
			}
		}
		mustRun(t, "rm", archive)
		dump("java/lang/Object", "java/util/ArrayList", "java/util/BitSet")
		for _, command := range [][]string{{"histo"}, {"snapshot", "-o", os.DevNull}} {
			checkMentions(t, jvmtest.Fails(t, 1, append(command, core)...), archive, "another build")
		}
	})
}
