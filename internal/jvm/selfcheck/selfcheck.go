// Package selfcheck tries jsa's decoders on what is known of every JVM, to tell whether a release
// outside the test matrix is read rightly. It needs no stop.
package selfcheck

import (
	"errors"
	"fmt"
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

type check struct {
	failure string
	run     func(*gc.Source) error
}

var checks = []check{
	{"a known String does not decode", checkString},
	{"stacks do not end", checkStacks},
	{"the heap's spaces disagree with the counters", checkSpaces},
}

// A running JVM can spoil a try by moving an object or a frame. The rests double, and come to a second.
const (
	triesWhileRunning = 11
	firstRest         = time.Millisecond
)

// Options says what counts as a failure.
type Options struct {
	// Running is for a live JVM, where a check has to fail at every try.
	Running bool
	// Strict fails a check that cannot be made, too: inside a collection, without an entry that it needs,
	// or on a file that lacks the memory.
	Strict bool
}

// Run returns a line for each check that fails.
func Run(vm *hotspot.VM, options Options) (failures []string) {
	pending := checks
	for try := 1; ; try++ {
		var failed []check
		failures = nil
		for _, c := range pending {
			if failure := options.try(vm, c); failure != "" {
				failed, failures = append(failed, c), append(failures, failure)
			}
		}
		if pending = failed; pending == nil || !options.Running || try == triesWhileRunning {
			return failures
		}
		time.Sleep(firstRest << (try - 1))
	}
}

func (o Options) try(vm *hotspot.VM, c check) (failure string) {
	wasCollecting := collecting(vm)
	err := c.run(gc.New(vm.On(vm.Target)))
	if err == nil {
		return ""
	}
	inCollection := wasCollecting || collecting(vm)
	unmade := inCollection || errors.Is(err, target.ErrUnsupported) || !o.Running && errors.Is(err, target.ErrUnreadable)
	switch {
	case unmade && !o.Strict:
		return ""
	case inCollection:
		return fmt.Sprintf("%s, perhaps because the JVM is inside a garbage collection (%v)", c.failure, err)
	}
	return fmt.Sprintf("%s (%v)", c.failure, err)
}

func collecting(vm *hotspot.VM) bool {
	vm = vm.On(vm.Target)
	flag, err := gc.PauseFlag(vm)
	return err == nil && vm.Reader().UintAt(flag, 1) != 0
}
