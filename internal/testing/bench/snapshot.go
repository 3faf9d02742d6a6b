package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func benchSnapshot(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects)
	// /tmp is a tmpfs on some distributions.
	dir, err := os.MkdirTemp("/var/tmp", "jsa-bench-")
	if err != nil {
		b.Fatalf("%v", err)
	}
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	file := filepath.Join(dir, "out")
	// Removing the last file is not timed, and keeps its pages from being written back during the next run.
	afresh := func(run contender) contender {
		timed := b.withPause(vm, run)
		return func() sample {
			_ = os.Remove(file)
			return timed()
		}
	}
	results := b.compare(
		afresh(b.program(b.jdk.Tool("jcmd"), vm.Target(), "GC.heap_dump", file)),
		b.bareRewrite(file),
		b.withPause(vm, b.jsa("memory", "--max-pause", "1m", vm.Target())),
		afresh(b.jsa("dump", "--max-pause", "1m", vm.Target(), "-o", file)),
		afresh(b.jsa("snapshot", "--max-pause", "1m", vm.Target(), "-o", file)),
	)
	jcmd, bare, memory, dump, snapshot := results[0], results[1], results[2], results[3], results[4]
	b.checkSameCrowd(b.jsa("histo", file)(), b.program(b.jdk.Tool("jcmd"), vm.Target(), "GC.class_histogram", "-all")())

	heading("snapshot: %d objects, G1", b.objects)
	show("jsa snapshot", snapshot)
	show("jsa memory", memory)
	show("jsa dump", dump)
	show("jcmd GC.heap_dump", jcmd)
	show("bare write of as many bytes", bare)
	atMost("pause, snapshot / jcmd", snapshot.pause/jcmd.pause, 0.2)
	atMost("pause, memory / snapshot", memory.pause/snapshot.pause, 2)
	atMost("pause, dump / jcmd", dump.pause/jcmd.pause, 0.2)
	atMost("wall time, dump / jcmd", dump.wall/jcmd.wall, 0.5)
}

// bareRewrite replaces a file with one of as many zeros: the file system's part of a dump.
func (b *bench) bareRewrite(name string) contender {
	return func() sample {
		info, err := os.Stat(name)
		if err = errors.Join(err, os.Remove(name)); err != nil {
			b.Fatalf("%v", err)
		}
		start, buffer := time.Now(), make([]byte, copyBuffer)
		file, err := os.Create(name)
		for left := info.Size(); left > 0 && err == nil; left -= copyBuffer {
			_, err = file.Write(buffer[:min(left, copyBuffer)])
		}
		if err = errors.Join(err, file.Close()); err != nil {
			b.Fatalf("%v", err)
		}
		return sample{wall: milliseconds(time.Since(start))}
	}
}
