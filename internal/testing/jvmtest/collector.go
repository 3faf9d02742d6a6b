package jvmtest

import (
	"slices"
	"strings"
)

// A Collector is one of HotSpot's garbage collectors, in one of its modes.
type Collector string

// The collectors. Shenandoah and ZGC are the modes with one generation.
const (
	Serial        Collector = "Serial"
	Parallel      Collector = "Parallel"
	CMS           Collector = "CMS"
	Epsilon       Collector = "Epsilon"
	G1            Collector = "G1"
	Shenandoah    Collector = "Shenandoah"
	GenShenandoah Collector = "GenShenandoah"
	ZGC           Collector = "ZGC"
	GenZGC        Collector = "GenZGC"
)

var (
	// Walkable holds the collectors whose heap can be walked from object to object.
	Walkable = []Collector{Serial, Parallel, CMS, Epsilon, G1}
	// Traced holds the collectors whose objects can be found only from the roots.
	Traced = []Collector{Shenandoah, GenShenandoah, ZGC, GenZGC}
	// Collectors holds them all.
	Collectors = slices.Concat(Walkable, Traced)
)

// Has reports whether the JDK has the collector.
func (j JDK) Has(gc Collector) bool { return j.Flags(gc) != nil }

// Flags returns the options that select the collector followed by more, or nil if the JDK lacks it.
func (j JDK) Flags(gc Collector, more ...string) []string {
	hasShenandoah := j.Release >= 12 && !strings.HasPrefix(j.Name, "oracle-")
	var flags string
	switch {
	case gc == Serial, gc == Parallel, gc == G1, gc == Epsilon && j.Release >= 11, gc == Shenandoah && hasShenandoah:
		flags = "-XX:+Use" + string(gc) + "GC"
	case gc == CMS && j.Release <= 13:
		flags = "-XX:+UseConcMarkSweepGC"
	case gc == GenShenandoah && hasShenandoah && j.Release >= 24:
		flags = "-XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational"
	case gc == ZGC && j.Release >= 11 && j.Release <= 22, gc == GenZGC && j.Release >= 23:
		flags = "-XX:+UseZGC"
	case gc == ZGC && j.Release == 23:
		flags = "-XX:+UseZGC -XX:-ZGenerational"
	case gc == GenZGC && j.Release >= 21:
		flags = "-XX:+UseZGC -XX:+ZGenerational"
	default:
		return nil
	}
	return append(strings.Fields(flags), more...)
}
