package main

import (
	"strconv"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// benchTop shows what top costs at its default interval. JSON is the dearest form, since it has every thread.
func benchTop(b *bench) {
	const threads, depth, intervals = 2000, 30, 30
	vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Sleepers", Flags: b.jdk.Flags(jvmtest.G1), Args: []string{strconv.Itoa(threads), strconv.Itoa(depth)}})
	text := b.jsa("top", vm.Target(), "--count", strconv.Itoa(intervals))()
	asJSON := b.jsa("top", vm.Target(), "--count", strconv.Itoa(intervals), "--json")()
	heading("top: %d threads, %d intervals of a second, the start included", threads, intervals)
	figure("the start, ms", text.wall-1000*intervals)
	atMost("share of a core, %", 100*text.cpu/text.wall, 5)
	atMost("share of a core with --json, %", 100*asJSON.cpu/asJSON.wall, 5)
}
