package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func benchHeapDump(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects)
	plain, packed := filepath.Join(vm.Dir, "heap.hprof"), filepath.Join(vm.Dir, "heap.hprof.gz")
	jcmd := sample{stdout: vm.Jcmd(b, "GC.class_histogram")}
	vm.Jcmd(b, "GC.heap_dump", plain)
	vm.Kill()
	b.jsa("dump", "--all", "-o", packed, plain)()
	info, err := os.Stat(plain)
	if err != nil {
		b.Fatalf("%v", err)
	}
	results := b.compare(b.jsa("histo", plain), b.bareRead(plain, info.Size()))
	jsa, bare := results[0], results[1]
	// What it unpacks would push the plain file out of the page cache, so it takes no turns.
	memory, unpacking := b.peakAnonymousMB("histo", plain), b.compare(b.jsa("histo", packed))[0]

	b.checkSameCrowd(jsa, jcmd)
	b.checkSameCrowd(unpacking, jcmd)

	heading("heapdump: %d objects in a file of %.2f GB", b.objects, float64(info.Size())/1e9)
	show("jsa histo", jsa)
	show("bare read of the file", bare)
	show("jsa histo, on gzip blocks", unpacking)
	atMost("wall time, jsa / bare read", jsa.wall/bare.wall, 5)
	atMost("peak memory that is not page cache, MB", memory, 100)
}

// bareRead reads a file on every core, and does nothing with it.
func (b *bench) bareRead(name string, size int64) contender {
	return func() sample {
		start := time.Now()
		file, err := os.Open(name)
		if err != nil {
			b.Fatalf("%v", err)
		}
		var next atomic.Int64
		var workers errgroup.Group
		for range runtime.NumCPU() {
			workers.Go(func() error {
				buffer := make([]byte, copyBuffer)
				for at := next.Add(copyBuffer) - copyBuffer; at < size; at = next.Add(copyBuffer) - copyBuffer {
					if _, err := file.ReadAt(buffer, at); err != nil && !errors.Is(err, io.EOF) {
						return err
					}
				}
				return nil
			})
		}
		if err := errors.Join(workers.Wait(), file.Close()); err != nil {
			b.Fatalf("read the dump: %v", err)
		}
		return sample{wall: milliseconds(time.Since(start))}
	}
}

// peakAnonymousMB watches a run of its own, which is not timed. The kernel's peak of the RSS would count the mapped file.
func (b *bench) peakAnonymousMB(args ...string) float64 {
	cmd := exec.Command(jvmtest.Binary(b), args...)
	if err := cmd.Start(); err != nil {
		b.Fatalf("%v: %v", cmd, err)
	}
	peak := 0
	// A process that has ended has no such line.
	for running := true; running; time.Sleep(time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		var rest string
		var kilobytes int
		_, rest, running = strings.Cut(string(status), "RssAnon:")
		_, _ = fmt.Sscan(rest, &kilobytes)
		peak = max(peak, kilobytes)
	}
	if err := cmd.Wait(); err != nil || peak == 0 {
		b.Fatalf("%v: %v, with a peak of %d KB", cmd, err, peak)
	}
	return float64(peak) / 1024
}
