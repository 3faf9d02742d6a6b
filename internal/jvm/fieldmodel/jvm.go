package fieldmodel

import (
	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// JVM is the settings of one JVM that bear on the size of objects.
type JVM struct {
	Format    heap.Format
	Release   int
	Collector hotspot.Collector
	MaxHeap   target.Size
	// ContendedPadding is what @Contended puts around a field.
	ContendedPadding target.Size
	// These follow the options by which some releases change where fields go. All are set by default.
	FillsGap, FillsInherited, ReferencesLast bool
}

// Describe reads only what is fixed after start-up.
func Describe(vm *hotspot.VM) JVM {
	unless := func(name, value string) bool {
		flag, _ := vm.Flag(name)
		return flag.Value != value
	}
	const maxPadding = 8192
	return JVM{
		Format: vm.Format, Release: vm.Version.Feature, Collector: vm.Collector, MaxHeap: target.Size(vm.UintFlag("MaxHeapSize")),
		ContendedPadding: target.Size(min(vm.UintFlag("ContendedPaddingWidth"), maxPadding)),
		FillsGap:         unless("CompactFields", "false"), FillsInherited: unless("UseEmptySlotsInSupers", "false"), ReferencesLast: unless("FieldsAllocationStyle", "0"),
	}
}
