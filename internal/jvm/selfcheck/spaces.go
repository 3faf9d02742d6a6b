package selfcheck

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

var usedCounter = regexp.MustCompile(`^sun\.gc\.generation\.\d\.space\.\d\.used$`)

// checkSpaces compares the memory in which jsa would look for objects with what the collector has counted.
// The counters lag, so each is a bound on one side only.
func checkSpaces(src *gc.Source) error {
	ranges, err := src.Used()
	if err != nil {
		return err
	}
	spaces, err := src.Usage()
	if err != nil {
		return err
	}
	var used target.Size
	for _, s := range spaces {
		used += s.Used
	}
	found, limit := target.TotalSize(ranges), target.Size(src.UintFlag("MaxHeapSize"))
	switch counted := countedAsUsed(src.VM); {
	case exceeds(max(found, used), limit):
		return fmt.Errorf("%d bytes are used in a heap of at most %d", max(found, used), limit)
	// CMS's free chunks lie among its objects.
	case exceeds(found, used) && src.Collector != hotspot.CMS:
		return fmt.Errorf("the spaces hold %d bytes, and the collector has counted %d", found, used)
	case exceeds(counted, used):
		return fmt.Errorf("the spaces hold %d bytes, and the performance counters say %d", used, counted)
	}
	// Without such a String another check fails.
	name, err := knownString(src)
	if err == nil && !slices.ContainsFunc(ranges, func(r target.Range) bool { return r.Contains(name.Address) }) {
		return fmt.Errorf("the String at %v lies in no space", name.Address)
	}
	return nil
}

// exceeds allows for padding, and for what is allocated between two reads.
func exceeds(a, b target.Size) bool {
	const leeway = 256 << 10
	return a > b+b/8+leeway
}

// countedAsUsed returns what the heap held when the JVM last set its performance counters. It has only grown since,
// unless the collector frees memory while Java code runs. Then, and without counters, the result is 0.
func countedAsUsed(vm *hotspot.VM) (sum target.Size) {
	if !gc.Walkable(vm.Collector) || vm.Collector == hotspot.CMS {
		return 0
	}
	counters, _ := vm.Counters()
	for _, c := range counters {
		if usedCounter.MatchString(c.Name) {
			sum += target.Size(c.Number)
		}
	}
	return sum
}
