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
		// A virtual machine may hand idle memory back to its host, and pay to get it again. The second run finds the first one's.
		results := b.compare(b.on(vm, "histo", "--live"), b.on(vm, "histo", "--live"), b.fullCollection(vm))
		jsa, again, jcmd := results[0], results[1], results[2]
		b.checkSameCrowd(jsa, jcmd)

		heading("live: %d objects, %s", b.objects, gc)
		show("jsa histo --live", jsa)
		show("the same, straight after", again)
		show("jcmd GC.class_histogram", jcmd)
		if gc == jvmtest.G1 {
			atMost("pause, jsa / jcmd", jsa.pause/jcmd.pause, 0.25)
			atMost("wall time, jsa / jcmd", jsa.wall/jcmd.wall, 0.8)
		} else {
			figure("pause, jsa / jcmd", jsa.pause/jcmd.pause)
			figure("wall time, jsa / jcmd", jsa.wall/jcmd.wall)
		}
		figure("wall time, straight after / jcmd", again.wall/jcmd.wall)
		figure("peak RSS of jsa, MB", jsa.rssMB)
		b.clean()
	}
}

// benchGrowth runs from a fifth of the usual number of objects to twice as many.
func benchGrowth(b *bench) {
	// linear is how much the cost of an object may rise over that range.
	const linear = 1.25
	sizes, jobs := []int{b.objects / 5, b.objects, 2 * b.objects}, []string{"histo --live", "retained"}
	heading("growth: G1")
	var results [][]sample
	for _, objects := range sizes {
		vm := b.startCrowd(jvmtest.G1, objects)
		s := b.compare(b.on(vm, "histo", "--live"), b.retained(vm.Target(), crowdHolder))
		const node = "Crowd$Node"
		if got, want := jvmtest.ParseHistogram(b, s[0].stdout).ByName()[node].Instances, vm.Truth.Int(b, "count "+node); got != want {
			b.Fatalf("%s: jsa counts %d, but there are %d", node, got, want)
		}
		for i, job := range jobs {
			show(fmt.Sprintf("%s, %d objects, %.0f MB", job, objects, s[i].rssMB), s[i])
		}
		results = append(results, s)
		b.clean()
	}
	for i, job := range jobs {
		small, large, factor := results[0][i], results[2][i], float64(sizes[2])/float64(sizes[0])
		atMost(job+": time per object, most / fewest", large.wall/small.wall/factor, linear)
		atMost(job+": memory per object, the same", large.rssMB/small.rssMB/factor, linear)
	}
}
