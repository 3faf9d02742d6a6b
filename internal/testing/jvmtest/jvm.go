package jvmtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// defaultFlags keep a JVM small and quick, and let a test use any option.
var defaultFlags = []string{
	"-Xmx128m",
	"-XX:TieredStopAtLevel=1",
	"-XX:+UnlockExperimentalVMOptions",
	"-XX:+UnlockDiagnosticVMOptions",
}

// DefaultCompilation undoes the limit that defaultFlags put on the compilers.
var DefaultCompilation = []string{"-XX:TieredStopAtLevel=4"}

// A JVM is a running fixture.
type JVM struct {
	*Process
	JDK   JDK
	Truth Truth // what the fixture said before it was first ready
}

// Start starts the fixture and waits until it is ready.
func (j JDK) Start(t T, f Fixture) *JVM {
	t.Helper()
	vm := j.Launch(t, f)
	vm.Truth = parseTruth(vm.Await(t, "READY"))
	return vm
}

// Launch starts the fixture and does not wait for it.
func (j JDK) Launch(t T, f Fixture) *JVM {
	t.Helper()
	args := slices.Concat(defaultFlags, f.Flags, []string{"-cp", f.ClassPath(t), f.Class}, f.Args)
	if f.Env != nil {
		return &JVM{Process: Spawn(t, "/usr/bin/env", slices.Concat(f.Env, []string{j.Tool("java")}, args)...), JDK: j}
	}
	return &JVM{Process: Spawn(t, j.Tool("java"), args...), JDK: j}
}

// Send gives the fixture one command, waits until it is ready again, and returns what it said meanwhile.
func (vm *JVM) Send(t T, command string) Truth {
	t.Helper()
	vm.Tell(t, command)
	return parseTruth(vm.Await(t, "READY"))
}

// Tell gives the fixture one command, and does not wait for it.
func (vm *JVM) Tell(t T, command string) {
	t.Helper()
	if _, err := fmt.Fprintln(vm.stdin, command); err != nil {
		t.Fatalf("send %q: %v\n%s", command, err, vm.Output())
	}
}

// Truth is what a fixture said with Fixture.say, by key.
type Truth map[string]string

// truthLine tells Fixture.say's lines from the JVM's own logs and warnings.
var truthLine = regexp.MustCompile(`^SAY ([^\t]*)\t(.*)$`)

func parseTruth(lines []string) Truth {
	truth := Truth{}
	for _, line := range lines {
		if m := truthLine.FindStringSubmatch(line); m != nil {
			truth[m[1]] = m[2]
		}
	}
	return truth
}

// Get returns the value of a key that must be there.
func (tr Truth) Get(t T, key string) string {
	t.Helper()
	value, ok := tr[key]
	if !ok {
		t.Fatalf("the fixture did not say %q", key)
	}
	return value
}

// Int returns the value of a key as a number, which may be decimal or begin with 0x.
func (tr Truth) Int(t T, key string) int64 {
	t.Helper()
	n, err := strconv.ParseInt(tr.Get(t, key), 0, 64)
	check(t, err)
	return n
}
