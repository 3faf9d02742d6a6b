package main

import (
	"fmt"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// benchLive has targets for G1 only. ZGC is shown beside it.
func benchLive(b *bench) {
	zgc := jvmtest.GenZGC
	if !b.jdk.Has(zgc) {
		zgc = jvmtest.ZGC
	}
	for _, gc := range []jvmtest.Collector{jvmtest.G1, zgc} {
		if !b.jdk.Has(gc) {
			continue
		}
		vm := b.startCrowd(gc, b.objects)
		results := b.compare(
			b.withPause(vm, b.jsa("histo", "--live", "--max-pause", "1m", vm.Target())),
			b.withPause(vm, b.program(b.jdk.Tool("jcmd"), vm.Target(), "GC.class_histogram")),
		)
		jsa, jcmd := results[0], results[1]
		b.checkSameCrowd(jsa, jcmd)

		heading("live: %d objects, %s", b.objects, gc)
		show("jsa histo --live", jsa)
		show("jcmd GC.class_histogram", jcmd)
		if gc == jvmtest.G1 {
			atMost("pause, jsa / jcmd", jsa.pause/jcmd.pause, 0.25)
			atMost("wall time, jsa / jcmd", jsa.wall/jcmd.wall, 1.5)
		} else {
			figure("pause, jsa / jcmd", jsa.pause/jcmd.pause)
			figure("wall time, jsa / jcmd", jsa.wall/jcmd.wall)
		}
		figure("peak RSS of jsa, MB", jsa.rssMB)
		b.clean()
	}
}

// benchGrowth runs from a fifth of the usual number of objects to twice as many.
func benchGrowth(b *bench) {
	// linear is how much the cost of an object may rise over that range.
	const linear = 1.25
	sizes := []int{b.objects / 5, b.objects, 2 * b.objects}
	heading("growth: jsa histo --live, G1")
	var results []sample
	for _, objects := range sizes {
		vm := b.startCrowd(jvmtest.G1, objects)
		s := b.compare(b.withPause(vm, b.jsa("histo", "--live", "--max-pause", "1m", vm.Target())))[0]
		const node = "Crowd$Node"
		if got, want := jvmtest.ParseHistogram(b, s.stdout).ByName()[node].Instances, vm.Truth.Int(b, "count "+node); got != want {
			b.Fatalf("%s: jsa counts %d, but there are %d", node, got, want)
		}
		show(fmt.Sprintf("%d objects, peak RSS %.0f MB", objects, s.rssMB), s)
		results = append(results, s)
		b.clean()
	}
	small, large, factor := results[0], results[2], float64(sizes[2])/float64(sizes[0])
	atMost("time per object, largest / smallest", large.wall/small.wall/factor, linear)
	atMost("memory per object, largest / smallest", large.rssMB/small.rssMB/factor, linear)
}
