package gc

import (
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// The words of a GCMemoryManager, which HotSpot does not export, from its count of pauses on. Its timer counts nanoseconds.
const (
	managerCount = iota
	managerTime
	managerEntry
	managerRunning
	managerLastStatistics
	managerWords
)

// The count lies two words after the manager's name, and from this release on three.
const sinceManagerFlag = 23

// readManager reads what the management API does, since Shenandoah's performance counters mix its pauses with
// its concurrent work. The manager is part of the heap's own object, and is known by its name.
func (a *Activity) readManager(vm *hotspot.VM) error {
	const name, maxWords = "Shenandoah Pauses\x00", 4096
	r := vm.Reader()
	e := bind[struct {
		Heap collectedHeap
		Size target.Size `vm:"ShenandoahHeap"`
	}](vm.Tables, r)
	words := r.Words(r.StaticPointer(e.Heap.Instance), int(min(e.Size/wordSize, maxWords)))
	if r.Err() != nil {
		return r.Err()
	}
	gap := 2
	if vm.Version.Feature >= sinceManagerFlag {
		gap++
	}
	for i := range len(words) - gap - managerWords {
		text := target.Address(words[i])
		if !vm.Tables.Library.Extent.Contains(text) || string(vm.Reader().Bytes(text, target.Size(len(name)))) != name {
			continue
		}
		m := words[i+gap:]
		count, total, running := int64(m[managerCount]), time.Duration(m[managerTime]), uint8(m[managerRunning])
		if count < 0 || count > int64(total) || running > 1 || m[managerLastStatistics] == 0 || m[managerLastStatistics]%uint64(wordSize) != 0 {
			break
		}
		// The manager counts a pause at its end.
		a.Pauses = []Pauses{{All, count + int64(running), total}}
		if running == 1 {
			a.Pausing, a.Current, a.entry = true, All, time.Duration(m[managerEntry])
		}
		return nil
	}
	return target.Errorf(target.ErrUnsupported, "Shenandoah's count of its pauses was not found")
}
