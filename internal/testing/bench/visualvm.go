package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func benchVisualVM(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects/10)
	heading("visualvm: retained on %d objects, beside a heap dump and VisualVM's library", b.objects/10)
	jar := visualVMJar()
	if jar == "" {
		fmt.Println("  skipped: VisualVM's heap library is missing")
		return
	}
	retained := b.compare(b.retained(vm.Target(), crowdHolder))[0]
	peer, finished := b.dumpAndAnalyse(vm, jar)
	show("jsa retained", retained)
	if finished {
		show("jcmd GC.heap_dump, then VisualVM (one run)", peer)
		atLeast("wall time, peer / jsa", peer.wall/retained.wall, 10)
	} else {
		show("jcmd GC.heap_dump, then VisualVM (cut off)", peer)
		atLeast("wall time, peer / jsa, at least", peer.wall/retained.wall, 10)
	}
}

// visualVMJar finds VisualVM's heap library: installed, or where scripts/jdks.sh unpacks it.
func visualVMJar() string {
	const jar = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
	cache, _ := os.UserCacheDir()
	for _, path := range []string{jar, filepath.Join(cache, "jsa", "visualvm", jar)} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

const peerLimit = 90 * time.Second

// dumpAndAnalyse times the usual way to retained sizes, and cuts the analysis off at peerLimit.
func (b *bench) dumpAndAnalyse(vm *jvmtest.JVM, jar string) (s sample, finished bool) {
	source, err := os.ReadFile("testdata/PeerRetained.java")
	if err != nil {
		b.Fatalf("run the benchmark from the module's root: %v", err)
	}
	classes := jvmtest.Fixture{Class: "PeerRetained", Source: "// javac: -cp " + jar + "\n" + string(source)}.Compile(b)
	file := filepath.Join(vm.Dir, "heap.hprof")
	s = b.withPause(vm, b.program(b.jdk.Tool("jcmd"), vm.Target(), "GC.heap_dump", file))()

	ctx, cancel := context.WithTimeout(context.Background(), peerLimit)
	defer cancel()
	start := time.Now()
	out, err := exec.CommandContext(ctx, b.jdk.Tool("java"), "-Djava.io.tmpdir="+vm.Dir, "-cp", classes+":"+jar, "PeerRetained", file).CombinedOutput()
	if err != nil && ctx.Err() == nil {
		b.Fatalf("VisualVM's library: %v\n%s", err, out)
	}
	s.wall += milliseconds(time.Since(start))
	return s, err == nil
}
