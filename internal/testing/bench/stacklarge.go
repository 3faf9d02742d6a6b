package main

import (
	"bufio"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// counting times jsa on a dump that is too large to keep, and that must have so many lines with a text in them.
func (b *bench) counting(want int, text string, args ...string) contender {
	return func() sample {
		var stderr strings.Builder
		cmd := exec.Command(jvmtest.Binary(b), args...)
		cmd.Stderr = &stderr
		stdout, err := cmd.StdoutPipe()
		start := time.Now()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			b.Fatalf("%v: %v", cmd, err)
		}
		got := 0
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if strings.Contains(lines.Text(), text) {
				got++
			}
		}
		if err := cmd.Wait(); err != nil || got != want {
			b.Fatalf("%v: %v, and %d lines with %q, want %d\n%s", cmd, err, got, text, want, &stderr)
		}
		return sample{wall: milliseconds(time.Since(start)), rssMB: float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024}
	}
}

func benchVirtual(b *bench) {
	const threads, firstRelease, memoryMB = 100_000, 21, 400
	if b.jdk.Release < firstRelease {
		return
	}
	vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Throng", Flags: b.jdk.Flags(jvmtest.G1, "-Xmx1g"), Args: []string{strconv.Itoa(threads)}})
	vm.Send(b, "tick")
	results := b.compare(
		b.withPause(vm, b.counting(threads, `"virtual": true`, "stack", "--virtual", "--json", vm.Target())),
		b.withPause(vm, b.jsa("histo", "--live", vm.Target())),
	)
	stack, histo := results[0], results[1]
	heading("virtual: %d virtual threads", threads)
	show("jsa stack --virtual --json", stack)
	show("jsa histo --live", histo)
	atMost("pause, stack / histo --live", stack.pause/histo.pause, 3)
	atMost("peak RSS of stack, MB", stack.rssMB, memoryMB)
}

func benchDeep(b *bench) {
	const frames = 2_000_000
	vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Abyss", Flags: b.jdk.Flags(jvmtest.G1), Args: []string{strconv.Itoa(frames)}})
	vm.Send(b, "tick")
	results := b.compare(
		b.withPause(vm, b.counting(frames, "Abyss.descend", "stack", vm.Target())),
		b.withPause(vm, b.jsa("snapshot", "-o", os.DevNull, vm.Target())),
		b.withPause(vm, b.jsa("dump", "-o", os.DevNull, vm.Target())),
		b.withPause(vm, b.jsa("histo", "--live", vm.Target())),
	)
	stack, snapshot, dump, histo := results[0], results[1], results[2], results[3]
	heading("deep: a stack of %d frames", frames)
	show("jsa stack", stack)
	show("jsa snapshot", snapshot)
	show("jsa dump", dump)
	show("jsa histo --live", histo)
	atMost("pause, stack / snapshot", stack.pause/snapshot.pause, 3)
	atMost("pause, dump / histo --live", dump.pause/histo.pause, 1.5)
	figure("peak RSS of stack, MB", stack.rssMB)
}
