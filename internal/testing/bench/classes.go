package main

import (
	"fmt"
	"strconv"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func benchClasses(b *bench) {
	vm := b.jdk.Start(b, jvmtest.Fixture{Class: "ManyClasses", Flags: b.jdk.Flags(jvmtest.G1), Args: []string{strconv.Itoa(b.classes)}})
	vm.Send(b, "tick")
	layout := b.compare(b.withPause(vm, b.jsa("layout", fmt.Sprintf("ManyClasses$C%06d", b.classes/2+1), vm.Target())))[0]

	heading("classes: %d loaded classes", b.classes)
	show("jsa layout", layout)
	atMost("pause, ms", layout.pause, 100)
}
