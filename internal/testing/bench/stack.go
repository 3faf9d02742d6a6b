package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func benchStack(b *bench) {
	const many, few, depth = 2000, 20, 30
	jdk, found := vendorJDK()
	if !found {
		jdk = b.jdk
	}
	start := func(threads int) *jvmtest.JVM {
		vm := jdk.Start(b, jvmtest.Fixture{Class: "Sleepers", Flags: jdk.Flags(jvmtest.G1), Args: []string{strconv.Itoa(threads), strconv.Itoa(depth)}})
		vm.Send(b, "tick")
		return vm
	}
	large, small := start(many), start(few)
	results := b.compare(
		b.withPause(large, b.jsa("stack", large.Target())),
		b.withPause(large, b.program(jdk.Tool("jstack"), large.Target())),
		b.withPause(small, b.jsa("stack", small.Target())),
		b.withPause(small, b.program(jdk.Tool("jstack"), small.Target())),
	)
	jsa, jstack, jsaOnFew, jstackOnFew := results[0], results[1], results[2], results[3]
	// One run will do, and takes many seconds.
	jhsdb := b.withPause(large, b.program(jdk.Tool("jhsdb"), "jstack", "--pid", large.Target()))()

	frame := regexp.MustCompile(`\tat Sleepers\.descend.*\n`)
	got, want := frame.FindAllString(jsa.stdout, -1), frame.FindAllString(jstack.stdout, -1)
	if len(want) != many*depth || strings.Join(got, "") != strings.Join(want, "") {
		b.Fatalf("jsa's %d frames differ from jstack's %d", len(got), len(want))
	}

	heading("stack: %d threads, %d frames deep, %s", many, depth, jdk.Home)
	show("jsa stack", jsa)
	show("jstack", jstack)
	show("jhsdb jstack", jhsdb)
	show("jsa stack, 20 threads", jsaOnFew)
	show("jstack, 20 threads", jstackOnFew)
	atMost("wall time, jsa / jhsdb", jsa.wall/jhsdb.wall, 0.1)
	atMost("wall time, jsa / jstack", jsa.wall/jstack.wall, 1)
	atMost("wall time on 20 threads, jsa / jstack", jsaOnFew.wall/jstackOnFew.wall, 0.25)
	atMost("pause of jsa, ms", jsa.pause, 150)
	atMost("pause of jsa on 20 threads, ms", jsaOnFew.pause, 10)
}
