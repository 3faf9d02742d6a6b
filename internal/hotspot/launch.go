package hotspot

import (
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/target"
	"github.com/jsa-tools/jsa/internal/vmstructs"
)

type launchEntries struct {
	Command vmstructs.Static `vm:"Arguments::_java_command"`
	Options vmstructs.Static `vm:"Arguments::_jvm_args_array"`
	Count   vmstructs.Static `vm:"Arguments::_num_jvm_args"`
}

// Arguments returns the main class or jar with its arguments, and the JVM's options,
// those from files and from the environment included.
func (vm *VM) Arguments() (command string, options []string, err error) {
	const maxOptions = 1 << 16
	r := vm.Reader()
	e := bind[launchEntries](vm, r)
	for i := range r.Limit("options", r.StaticInt(e.Count), maxOptions) {
		options = append(options, r.CString(r.Element(r.StaticPointer(e.Options), i)))
	}
	return r.CString(r.StaticPointer(e.Command)), options, r.Err()
}

const startCounter = "sun.rt.createVmBeginTime"

// StartTime returns when the JVM began to start, by its machine's clock.
func (vm *VM) StartTime() (time.Time, error) {
	counters, _ := vm.Counters()
	if i := slices.IndexFunc(counters, func(c Counter) bool { return c.Name == startCounter }); i >= 0 {
		return time.UnixMilli(counters[i].Number), nil
	}
	return vm.searchStartTime()
}

// searchStartTime finds the counter that the JVM keeps even under -XX:-UsePerfData, on the C heap.
// An unexported static points to its PerfData, which is known by the name that it points to.
func (vm *VM) searchStartTime() (time.Time, error) {
	const (
		nameWord, valueWord = 1, 5
		mallocAlignment     = 16
		maxStatics          = 16 << 20
	)
	mappings, err := vm.Target.Mappings()
	if err != nil {
		return time.Time{}, err
	}
	library := vm.Tables.Library
	// Reading other kinds of memory can make the kernel allocate it.
	onCHeap := func(a target.Address) bool {
		i, mapped := slices.BinarySearchFunc(mappings, a, target.Mapping.Compare)
		return mapped && a%mallocAlignment == 0 && mappings[i].Writable && !mappings[i].Shared && !vm.Reserved.Contains(a) && !library.Extent.Contains(a)
	}
	statics := vm.Reader()
	for _, word := range statics.Words(library.Data.Start&^7, int(min(library.Data.Size(), maxStatics)/8)) {
		if !onCHeap(target.Address(word)) {
			continue
		}
		r := vm.Reader()
		name := r.Element(target.Address(word), nameWord)
		if !onCHeap(name) || string(r.Bytes(name, target.Size(len(startCounter)+1))) != startCounter+"\x00" {
			continue
		}
		const firstYear, lastYear = 1971, 2200
		if start := time.UnixMilli(r.IntAt(r.Element(target.Address(word), valueWord), 8)); start.Year() >= firstYear && start.Year() <= lastYear {
			return start, nil
		}
	}
	statics.Fail(target.Errorf(vmstructs.ErrUnsupported, "the JVM's start time was not found"))
	return time.Time{}, statics.Err()
}
