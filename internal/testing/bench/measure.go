package main

import (
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// A sample is what one run cost. Times are in milliseconds.
type sample struct {
	wall, pause, cpu float64
	rssMB            float64
	stdout           string
}

type contender func() sample

// compare runs the contenders in turns, so that a change in the machine's load meets them all. For each it
// returns the median times, the highest RSS and the last output.
func (b *bench) compare(contenders ...contender) []sample {
	for _, run := range contenders {
		run()
	}
	samples := make([][]sample, len(contenders))
	for range b.runs {
		for i, run := range contenders {
			samples[i] = append(samples[i], run())
		}
	}
	results := make([]sample, len(contenders))
	for i, runs := range samples {
		var walls, pauses, cpus []float64
		for _, s := range runs {
			walls, pauses, cpus = append(walls, s.wall), append(pauses, s.pause), append(cpus, s.cpu)
			results[i].rssMB, results[i].stdout = max(results[i].rssMB, s.rssMB), s.stdout
		}
		results[i].wall, results[i].pause, results[i].cpu = median(walls), median(pauses), median(cpus)
	}
	return results
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// program times a command, which must succeed.
func (b *bench) program(name string, args ...string) contender {
	return func() sample {
		var stdout, stderr strings.Builder
		cmd := exec.Command(name, args...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		start := time.Now()
		if err := cmd.Run(); err != nil {
			b.Fatalf("%v: %v\n%s%s", cmd, err, &stdout, &stderr)
		}
		wall := time.Since(start)
		// Linux counts the parent's RSS at the fork too, so this is an upper bound.
		kilobytes := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
		cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return sample{wall: milliseconds(wall), cpu: milliseconds(cpu), rssMB: float64(kilobytes) / 1024, stdout: stdout.String()}
	}
}

func (b *bench) jsa(args ...string) contender { return b.program(jvmtest.Binary(b), args...) }

// withPause adds the longest gap that the fixture's ticking thread saw during the run.
func (b *bench) withPause(vm *jvmtest.JVM, run contender) contender {
	return func() sample {
		vm.Send(b, "gap")
		s := run()
		s.pause = milliseconds(time.Duration(vm.Send(b, "gap").Int(b, "gap_ns")))
		return s
	}
}
