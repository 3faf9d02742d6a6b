package hotspot

// Collector names a garbage collector.
type Collector string

// The collectors of JDK 7 to 25.
const (
	Serial          Collector = "Serial"
	Parallel        Collector = "Parallel"
	CMS             Collector = "CMS"
	Epsilon         Collector = "Epsilon"
	G1              Collector = "G1"
	Shenandoah      Collector = "Shenandoah"
	ZGC             Collector = "ZGC"
	GenerationalZGC Collector = "Generational ZGC"
)

func (vm *VM) findCollector() Collector {
	switch {
	case vm.BoolFlag("UseZGC"):
		// Only JDK 21 to 23 have both kinds, and a flag to choose.
		flag, chosen := vm.Flag("ZGenerational")
		if flag.Value == "true" || !chosen && vm.Tables.Field("ZGlobalsForVMStructs::_ZPointerLoadBadMask").Exists() {
			return GenerationalZGC
		}
		return ZGC
	case vm.BoolFlag("UseShenandoahGC"):
		return Shenandoah
	case vm.BoolFlag("UseG1GC"):
		return G1
	case vm.BoolFlag("UseConcMarkSweepGC"):
		return CMS
	case vm.BoolFlag("UseParallelGC"), vm.BoolFlag("UseParallelOldGC"):
		return Parallel
	case vm.BoolFlag("UseEpsilonGC"):
		return Epsilon
	}
	// No flag need be on for it, and -XX:+UseParNewGC alone has the same spaces.
	return Serial
}
