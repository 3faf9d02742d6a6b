package hotspot_test

import (
	"errors"
	"testing"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

// blanked is a stopped JVM in which a range reads as zeros.
type blanked struct {
	target.Target
	blank target.Range
}

func (b blanked) Read(p []byte, a target.Address) error {
	err := b.Target.Read(p, a)
	if both := b.blank.Intersect(target.Range{Start: a, End: a.Add(target.Size(len(p)))}); both.Start < both.End {
		clear(p[both.Start.Sub(a):both.End.Sub(a)])
	}
	return err
}

func (b blanked) View(r target.Range) []byte { return copyOf(b, r) }

func TestAHeapWithNothingInItIsCorrupt(t *testing.T) {
	vm, err := hotspot.Open(stopDamagedFixture(t, jvmtest.Need(t, "25"), jvmtest.G1))
	if err != nil {
		t.Fatal(err)
	}
	tables, r := vm.Tables, vm.Reader()
	manager := tables.Field("G1CollectedHeap::_hrm").In(r.StaticPointer(tables.Static("Universe::_collectedHeap")))
	regionCount := tables.Field("G1HeapRegionTable::_length").In(tables.Field("G1HeapRegionManager::_regions").In(manager))
	for name, blank := range map[string]target.Range{"no space": {Start: regionCount, End: regionCount.Add(8)}, "no object": vm.Reserved} {
		v := lastView(vm, blanked{vm.Target, blank})
		if census, err := v.Census(heap.CensusOptions{}); !errors.Is(err, target.ErrCorrupt) {
			t.Errorf("%s: a walk gives %d classes and the error %v", name, len(census.Classes), err)
		}
		if err := trace(v); !errors.Is(err, target.ErrCorrupt) {
			t.Errorf("%s: a trace gives the error %v", name, err)
		}
	}
}
