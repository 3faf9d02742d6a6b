package main

import (
	"fmt"
	"regexp"
	"runtime"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const copyBuffer = 512 << 10

// regionRow matches the bottom and top of a region in VM.info's table of G1's regions.
var regionRow = regexp.MustCompile(`(?m)^\| *\d+\|0x([0-9a-f]+), 0x([0-9a-f]+),`)

// usedHeap returns the used part of a G1 heap, by the JVM's own word, in pieces that fit a buffer.
func (b *bench) usedHeap(vm *jvmtest.JVM) (pieces []unix.RemoteIovec, total uint64) {
	for _, m := range regionRow.FindAllStringSubmatch(vm.Jcmd(b, "VM.info"), -1) {
		bottom, _ := strconv.ParseUint(m[1], 16, 64)
		top, _ := strconv.ParseUint(m[2], 16, 64)
		for at := bottom; at < top; at += copyBuffer {
			pieces = append(pieces, unix.RemoteIovec{Base: uintptr(at), Len: int(min(top-at, copyBuffer))})
		}
		total += top - bottom
	}
	if total == 0 {
		b.Fatalf("VM.info lists no used regions")
	}
	return pieces, total
}

// bareCopy reads the pieces on every core and does nothing with them: the limit for any walk from outside.
func (b *bench) bareCopy(vm *jvmtest.JVM, pieces []unix.RemoteIovec) contender {
	return func() sample {
		var next atomic.Int64
		var workers errgroup.Group
		start := time.Now()
		for range runtime.NumCPU() {
			workers.Go(func() error {
				local := []unix.Iovec{{Base: &make([]byte, copyBuffer)[0], Len: copyBuffer}}
				for i := next.Add(1) - 1; i < int64(len(pieces)); i = next.Add(1) - 1 {
					n, err := unix.ProcessVMReadv(vm.PID, local, pieces[i:i+1], 0)
					if err != nil {
						return err
					}
					if n != pieces[i].Len {
						return fmt.Errorf("short read at %#x", pieces[i].Base)
					}
				}
				return nil
			})
		}
		if err := workers.Wait(); err != nil {
			b.Fatalf("copy the heap: %v", err)
		}
		return sample{wall: milliseconds(time.Since(start))}
	}
}
