package main

import (
	"fmt"
	"runtime"
	"strconv"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// startCrowd starts an idle JVM whose heap is full of small objects, and whose pauses can be measured.
func (b *bench) startCrowd(gc jvmtest.Collector, objects int) *jvmtest.JVM {
	return b.startFull("Crowd", gc, objects)
}

func (b *bench) startFull(fixture string, gc jvmtest.Collector, objects int) *jvmtest.JVM {
	const bytesPerObject, spareMB = 80, 256 // well over twice what is used, so that no collection starts by itself
	heapMB := objects*bytesPerObject>>20 + spareMB
	vm := b.jdk.Start(b, jvmtest.Fixture{
		Class: fixture,
		Flags: b.jdk.Flags(gc, fmt.Sprintf("-Xms%dm", heapMB), fmt.Sprintf("-Xmx%dm", heapMB)),
		Args:  []string{strconv.Itoa(objects)},
	})
	vm.Send(b, "gc")
	vm.Send(b, "tick")
	return vm
}

func benchHisto(b *bench) {
	vm := b.startCrowd(jvmtest.G1, b.objects)
	pieces, used := b.usedHeap(vm)
	parallel := fmt.Sprintf("-parallel=%d", runtime.NumCPU())
	results := b.compare(
		b.withPause(vm, b.jsa("histo", vm.Target())),
		b.withPause(vm, b.program(b.jdk.Tool("jcmd"), vm.Target(), "GC.class_histogram", "-all", parallel)),
		b.bareCopy(vm, pieces),
	)
	jsa, jcmd, bare := results[0], results[1], results[2]

	b.checkSameCrowd(jsa, jcmd)

	heading("histo: %d objects in %.2f GB, G1", b.objects, float64(used)/1e9)
	show("jsa histo", jsa)
	show("jcmd GC.class_histogram -all "+parallel, jcmd)
	show("bare copy of the used heap", bare)
	atMost("wall time, jsa / jcmd", jsa.wall/jcmd.wall, 0.5)
	atMost("pause, jsa / jcmd", jsa.pause/jcmd.pause, 0.6)
	atMost("wall time, jsa / bare copy", jsa.wall/bare.wall, 1.4)
	atMost("peak RSS of jsa, MB", jsa.rssMB, 64)
}

// checkSameCrowd ends the run if a time was won with a wrong answer.
func (b *bench) checkSameCrowd(jsa, jcmd sample) {
	got, want := jvmtest.ParseHistogram(b, jsa.stdout).ByName(), jvmtest.ParseHistogram(b, jcmd.stdout).ByName()
	for _, class := range []string{"Crowd$Node", "Crowd$Point", "Crowd$Pair", "Crowd$Order"} {
		if got[class] != want[class] {
			b.Fatalf("%s: jsa counts %+v, jcmd %+v", class, got[class], want[class])
		}
	}
}
