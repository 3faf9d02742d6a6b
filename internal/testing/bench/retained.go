package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const crowdHolder, tangleHolder = "Crowd.chains", "Tangle.top"

// on times a command on a JVM, with its pause.
func (b *bench) on(vm *jvmtest.JVM, args ...string) contender {
	return b.withPause(vm, b.jsa(append(args, "--max-pause", "1m", vm.Target())...))
}

func (b *bench) fullCollection(vm *jvmtest.JVM) contender {
	return b.withPause(vm, b.program(b.jdk.Tool("jcmd"), vm.Target(), "GC.class_histogram"))
}

// retained also checks that the answer names the fixture's static field. The program that starts jsa may be given.
func (b *bench) retained(target, holder string, starter ...string) contender {
	line := slices.Concat(starter, []string{jvmtest.Binary(b), "retained", "--json", "--max-pause", "1m", "--tmpdir", "/var/tmp", target})
	run := b.program(line[0], line[1:]...)
	return func() sample {
		s := run()
		var result struct{ Holders []struct{ Path string } }
		if err := json.Unmarshal([]byte(s.stdout), &result); err != nil || len(result.Holders) == 0 || result.Holders[0].Path != holder {
			b.Fatalf("the biggest holder is not %s: %v\n%s", holder, err, s.stdout)
		}
		return s
	}
}

func benchRetained(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects)
	jobs := []struct {
		name   string
		run    contender
		target float64
	}{
		{"retained", b.withPause(vm, b.retained(vm.Target(), crowdHolder)), 2.5},
		{"footprint", b.on(vm, "footprint", crowdHolder), 2.5},
		{"path CLASS", b.on(vm, "path", "Crowd$Node"), 2.5},
		{"duplicates", b.on(vm, "duplicates"), 2.5},
		{"report", b.on(vm, "report", "--force", "-o", filepath.Join(vm.Dir, "report.html")), 5},
	}
	contenders := []contender{b.fullCollection(vm), b.on(vm, "histo", "--live")}
	for _, job := range jobs {
		contenders = append(contenders, job.run)
	}
	results := b.compare(contenders...)
	jcmd, live, results := results[0], results[1], results[2:]
	heading("retained: %d objects, G1", b.objects)
	show("jcmd GC.class_histogram", jcmd)
	for i, job := range jobs {
		show("jsa "+job.name, results[i])
		atMost("wall time, jsa / jcmd", results[i].wall/jcmd.wall, job.target)
	}
	b.showIndex(results[0], live, b.objects)
}

func benchShared(b *bench) {
	objects := b.objects / 50 * 12
	vm := b.startFull("Tangle", jvmtest.G1, objects)
	results := b.compare(b.fullCollection(vm), b.on(vm, "histo", "--live"), b.withPause(vm, b.retained(vm.Target(), tangleHolder)))
	jcmd, live, retained := results[0], results[1], results[2]
	heading("shared: %d objects, linked at random, a fifth with several referrers", objects)
	show("jcmd GC.class_histogram", jcmd)
	show("jsa histo --live", live)
	show("jsa retained", retained)
	atMost("wall time, retained / jcmd", retained.wall/jcmd.wall, 5)
	b.showIndex(retained, live, objects)
}

func (b *bench) showIndex(retained, live sample, objects int) {
	copied := float64(jvmtest.ParseHistogram(b, live.stdout).Total().Bytes)
	atMost("retained: bytes per object beside the copy", (retained.rssMB*(1<<20)-copied)/float64(objects), 20)
	showSerialShare("retained", retained)
}

// showSerialShare takes all work to be on one core or on all, so that wall = serial + (cpu - serial) / cores.
func showSerialShare(job string, s sample) {
	if cores := float64(runtime.NumCPU()); cores > 1 {
		figure(job+": serial share, in % of its CPU time", 100*(cores*s.wall-s.cpu)/(cores-1)/s.cpu)
	}
}

func benchCores(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects)
	var contenders []contender
	for _, cores := range []string{"GOMAXPROCS=1", "GOMAXPROCS=2"} {
		live := b.program("env", cores, jvmtest.Binary(b), "histo", "--live", "--max-pause", "1m", vm.Target())
		contenders = append(contenders, live, b.retained(vm.Target(), crowdHolder, "env", cores))
	}
	results := b.compare(contenders...)
	heading("cores: %d objects, G1", b.objects)
	for i, job := range []string{"histo --live", "retained"} {
		one, two := results[i], results[2+i]
		show(job+", one core", one)
		show(job+", two cores", two)
		atLeast("wall time, one core / two", one.wall/two.wall, []float64{1.6, 1.4}[i])
	}
	if runtime.NumCPU() == 2 {
		showSerialShare("histo --live", results[2])
	}
}

func benchFiles(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects)
	snapshot, dump := filepath.Join(vm.Dir, "heap.jsa"), filepath.Join(vm.Dir, "heap.hprof")
	b.on(vm, "snapshot", "-o", snapshot)()
	vm.Jcmd(b, "GC.heap_dump", dump)
	vm.Kill()
	info, err := os.Stat(snapshot)
	if err != nil {
		b.Fatalf("%v", err)
	}
	within := func(part int64) contender {
		return b.retained(snapshot, crowdHolder, "sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, info.Size()/part>>10))
	}
	results := b.compare(b.retained(snapshot, crowdHolder), b.retained(dump, crowdHolder), within(2), within(5))
	heading("files: retained on %d objects, whose snapshot has %.2f GB", b.objects, float64(info.Size())/1e9)
	show("the snapshot", results[0])
	show("jcmd's heap dump", results[1])
	atMost("wall time, heap dump / snapshot", results[1].wall/results[0].wall, 1.5)
	for i, part := range []string{"half", "a fifth"} {
		show("the snapshot, with memory for "+part+" of it", results[2+i])
		figure("slowdown", results[2+i].wall/results[0].wall)
	}
}
