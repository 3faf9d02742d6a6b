package hotspot

import (
	"path"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

type launchEntries struct {
	Command vmstructs.Static `vm:"Arguments::_java_command" kind:"pointer"`
	Options vmstructs.Static `vm:"Arguments::_jvm_args_array" kind:"pointer"`
	Count   vmstructs.Static `vm:"Arguments::_num_jvm_args" kind:"integer"`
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
	const nameWord, valueWord = 1, 5
	pointers, onCHeap, err := vm.staticPointers()
	if err != nil {
		return time.Time{}, err
	}
	for _, data := range pointers {
		r := vm.Reader()
		name := r.Element(data, nameWord)
		if !onCHeap(name) || string(r.Bytes(name, target.Size(len(startCounter)+1))) != startCounter+"\x00" {
			continue
		}
		const firstYear, lastYear = 1971, 2200
		if start := time.UnixMilli(r.IntAt(r.Element(data, valueWord), 8)); start.Year() >= firstYear && start.Year() <= lastYear {
			return start, nil
		}
	}
	return time.Time{}, target.Errorf(target.ErrUnsupported, "the JVM's start time was not found")
}

// staticPointers returns the statics of libjvm that point to the C heap, and the test for that.
func (vm *VM) staticPointers() (pointers []target.Address, onCHeap func(target.Address) bool, err error) {
	const mallocAlignment, maxStatics = 16, 16 << 20
	mappings, err := vm.Target.Mappings()
	if err != nil {
		return nil, nil, err
	}
	library := vm.Tables.Library
	// Reading other kinds of memory can make the kernel allocate it, or a core open a file.
	onCHeap = func(a target.Address) bool {
		i, mapped := slices.BinarySearchFunc(mappings, a, target.Mapping.Compare)
		return mapped && a%mallocAlignment == 0 && mappings[i].Writable && !mappings[i].Shared && !path.IsAbs(mappings[i].Path) &&
			!vm.Reserved.Contains(a) && !library.Extent.Contains(a)
	}
	r := vm.Reader()
	for _, word := range r.Words(library.Data.Start&^7, int(min(library.Data.Size(), maxStatics)/8)) {
		if onCHeap(target.Address(word)) {
			pointers = append(pointers, target.Address(word))
		}
	}
	return pointers, onCHeap, r.Err()
}

// LastTick returns when the JVM last noted the time in its counters, or the zero time. It does that
// every 50 ms, up to JDK 24.
func (vm *VM) LastTick() time.Time {
	counters, _ := vm.Counters()
	numbers := map[string]int64{}
	for _, c := range counters {
		numbers[c.Name] = c.Number
	}
	start, ticks, frequency := numbers[startCounter], numbers["sun.os.hrt.ticks"], numbers["sun.os.hrt.frequency"]
	if start <= 0 || ticks <= 0 || frequency <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(start + int64(1000*float64(ticks)/float64(frequency)))
}
