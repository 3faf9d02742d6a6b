package main

import "github.com/jsa-tools/jsa/internal/testing/jvmtest"

// benchStartup times the small commands, whose cost is nearly all in starting and attaching.
func benchStartup(b *bench) {
	vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Idle", Flags: b.jdk.Flags(jvmtest.G1)})
	results := b.compare(
		b.jsa("compressed-refs", vm.Target()),
		b.jsa("layout", "java.util.HashMap", vm.Target()),
		b.program(b.jdk.Tool("jhsdb"), "jinfo", "--flags", "--pid", vm.Target()),
	)
	refs, layout, jhsdb := results[0], results[1], results[2]
	// A tenth of a few milliseconds takes many runs to see.
	many := bench{runs: 40 * b.runs}
	linked := many.compare(b.jsa("compressed-refs", vm.Target()), b.program(b.withoutEngine(), "compressed-refs", vm.Target()))

	heading("startup: a small idle JVM")
	show("jsa compressed-refs", refs)
	show("jsa layout java.util.HashMap", layout)
	show("jhsdb jinfo --flags", jhsdb)
	atLeast("wall time, jhsdb / compressed-refs", jhsdb.wall/refs.wall, 20)
	atLeast("wall time, jhsdb / layout", jhsdb.wall/layout.wall, 40)
	atMost("compressed-refs, with SQLite / without", linked[0].wall/linked[1].wall, 1.15)
}
