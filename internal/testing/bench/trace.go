package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// benchTrace compares with bpftrace on one pid, and measures what the cheap traces cost a program that allocates.
func benchTrace(b *bench) {
	heading("trace: slowdown of an allocating program")
	vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Workload", Flags: b.jdk.Flags(jvmtest.G1, "-Xms256m", "-Xmx256m")})
	const rounds = "allocate 40000000"
	results := b.compare(b.work(vm, rounds), b.work(vm, rounds, b.tracer(vm, "gc")...), b.work(vm, rounds, b.tracer(vm, "alloc")...))
	show("untraced", results[0])
	for i, kind := range []string{"gc", "alloc"} {
		atMost("percent slower under trace "+kind, (results[i+1].wall/results[0].wall-1)*100, 2)
	}
	b.clean()

	heading("trace: counting object__alloc by class, beside bpftrace")
	jdk, found := vendorJDK()
	if _, err := exec.LookPath("bpftrace"); err != nil || !found {
		fmt.Println("  skipped: it needs bpftrace, and Temurin 25 or Debian's 17, which have probe notes")
		return
	}
	vm = jdk.Start(b, jvmtest.Fixture{Class: "Workload", Flags: jdk.Flags(jvmtest.G1, "-XX:+DTraceAllocProbes")})
	// This is the least that does the job: it keys by the name's address, and reads no string.
	// bpftrace runs BEGIN before it attaches, so the first tick of a timer tells when it is ready.
	script := fmt.Sprintf(`usdt:%s:hotspot:object__alloc { @count[arg1] = count(); @bytes[arg1] = sum(arg3); }
		interval:ms:1 /!@told/ { @told = 1; printf("ready\n"); }`, filepath.Join(jdk.Home, "lib/server/libjvm.so"))
	peer, ours := []string{"bpftrace", "-B", "line", "-p", vm.Target(), "-e", script}, b.tracer(vm, "alloc", "--exact")
	const events = 300_000
	command := fmt.Sprint("allocate ", events)
	results = b.compare(b.work(vm, command), b.work(vm, command, ours...), b.work(vm, command, peer...))
	perEvent := func(s sample) float64 { return (s.wall - results[0].wall) * 1000 / events }
	show("until ready, jsa", sample{wall: results[1].pause})
	show("until ready, bpftrace", sample{wall: results[2].pause})
	atLeast("time until ready, bpftrace / jsa", results[2].pause/results[1].pause, 5)
	figure("microseconds per event, jsa", perEvent(results[1]))
	figure("microseconds per event, bpftrace", perEvent(results[2]))
	atMost("cost per event, jsa / bpftrace", perEvent(results[1])/perEvent(results[2]), 1)
}

func (b *bench) tracer(vm *jvmtest.JVM, args ...string) []string {
	return append(append([]string{jvmtest.Binary(b), "trace"}, args...), "--json", vm.Target())
}

// work has the fixture time a command, under a tracer if one is given. The sample's pause is the time until that was ready.
func (b *bench) work(vm *jvmtest.JVM, command string, tracer ...string) contender {
	return func() (s sample) {
		if len(tracer) > 0 {
			ready, stop := b.startTracer(tracer)
			defer stop()
			s.pause = milliseconds(ready)
		}
		s.wall = milliseconds(time.Duration(vm.Send(b, command).Int(b, "ns")))
		return s
	}
}

func (b *bench) startTracer(tracer []string) (ready time.Duration, stop func()) {
	var stderr strings.Builder
	cmd := exec.Command(tracer[0], tracer[1:]...)
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	start := time.Now()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatalf("%v: %v", cmd, err)
	}
	for lines := bufio.NewScanner(stdout); !strings.Contains(lines.Text(), "ready"); {
		if !lines.Scan() {
			b.Fatalf("%v: %v\n%s", cmd, cmd.Wait(), &stderr)
		}
	}
	return time.Since(start), func() {
		_ = cmd.Process.Signal(os.Interrupt) // Wait reports an earlier end
		_, _ = io.Copy(io.Discard, stdout)
		if err := cmd.Wait(); err != nil {
			b.Fatalf("%v: %v\n%s", cmd, err, &stderr)
		}
	}
}
