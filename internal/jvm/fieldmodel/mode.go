package fieldmodel

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// The rules of layout that changed, each with the first release that follows it.
const (
	// Fields go into the holes of superclasses.
	sinceHoleFilling = 15
	// Class pointers stay compressed without compressed oops.
	sinceIndependentKlasses = 15
	// Compact headers exist, and a release later need no unlocking.
	sinceCompactHeaders       = 24
	sinceStableCompactHeaders = 25
	// References come first if the inherited fields end with one.
	sinceAdjacentReferences = 25
	// The holes that alignment leaves after a class's own @Contended padding are filled too.
	sinceFillingAfterPadding = 27
	// Compact headers are the default, and class pointers are always compressed.
	sinceCompactByDefault, sinceAlwaysNarrowKlasses = 27, 27
	// Static fields fill the holes that alignment leaves among them.
	sinceFillingStatics = 28
	// In these releases G1 aligns the heap to the largest region that it could have, and not to its own.
	firstWithLargeSlack, lastWithLargeSlack = 18, 24
)

const (
	word         target.Size = 8
	narrow       target.Size = 4
	minAlignment target.Size = 8
	// MaxAlignment is the largest object alignment that HotSpot takes.
	MaxAlignment target.Size = 256

	// heapSlack is what the null page takes from the reach of compressed oops, with G1 and small pages.
	heapSlack, largeHeapSlack target.Size = 32 << 20, 512 << 20
)

// Mode is what the JVM's options decide about the size of objects.
type Mode struct {
	CompressedOops    bool        `json:"compressed_oops"`
	CompressedKlasses bool        `json:"compressed_klasses"`
	CompactHeaders    bool        `json:"compact_headers"`
	Alignment         target.Size `json:"object_alignment"`
}

// Choice is a mode, and what it takes to put one JVM in it.
type Choice struct {
	// Flags selects the mode, whether alone or after the JVM's present options.
	Flags string `json:"flags"`
	Mode
	Current bool `json:"current"`
	// Available is set if this JDK has the mode. If not, flags and layout are those of the first release that supports it.
	Available bool `json:"available"`
	// Needs is what must change besides the flags: the JDK, the collector or the heap's size.
	Needs []string `json:"needs"`
}

// Current returns the mode that the JVM runs in.
func Current(jvm JVM) Mode {
	f := jvm.Format
	return Mode{f.Oops.Enabled, f.Klasses.Enabled, f.CompactHeaders, f.Alignment}
}

// Choices lists the usual modes, and the current one if it is not among them.
func Choices(jvm JVM) (choices []Choice) {
	listed := false
	for _, compact := range []bool{false, true} {
		for _, oops := range []bool{true, false} {
			for _, alignment := range []target.Size{8, 16, 32} {
				klasses := oops || compact || jvm.Release >= sinceIndependentKlasses
				c := choose(jvm, Mode{oops, klasses, compact, alignment}, presentHeap(jvm))
				choices, listed = append(choices, c), listed || c.Current
			}
		}
	}
	if !listed {
		choices = append(choices, choose(jvm, Current(jvm), presentHeap(jvm)))
	}
	return choices
}

// heapSetup is what can rule out compressed oops.
type heapSetup struct {
	max, slack target.Size
	zgc        bool
}

func presentHeap(jvm JVM) heapSetup {
	h := heapSetup{jvm.MaxHeap, heapSlack, jvm.Collector == hotspot.ZGC || jvm.Collector == hotspot.GenerationalZGC}
	if release := jvm.Release; jvm.Collector == hotspot.G1 && firstWithLargeSlack <= release && release <= lastWithLargeSlack {
		h.slack = largeHeapSlack
	}
	return h
}

func reach(alignment target.Size) target.Size { return alignment << (8 * narrow) }

func (h heapSetup) fits(alignment target.Size) bool { return h.max <= reach(alignment)-h.slack }

func (h heapSetup) allowsOops(alignment target.Size) bool { return !h.zgc && h.fits(alignment) }

func choose(jvm JVM, m Mode, h heapSetup) Choice {
	c := Choice{Flags: m.flags(jvm), Mode: m, Current: m == Current(jvm), Available: m.release(jvm) == jvm.Release}
	if !c.Available {
		c.Needs = append(c.Needs, fmt.Sprint("JDK ", m.release(jvm)))
	}
	if m.CompressedOops && h.zgc {
		c.Needs = append(c.Needs, "a collector other than ZGC")
	}
	if m.CompressedOops && !c.Current && !h.fits(m.Alignment) {
		c.Needs = append(c.Needs, fmt.Sprintf("-Xmx%dg or less", reach(m.Alignment)>>30-1))
	}
	return c
}

// release returns the JDK whose rules apply: the JVM's own, if that has the mode.
func (m Mode) release(jvm JVM) int {
	if m.CompactHeaders && jvm.Release < sinceCompactHeaders {
		return sinceStableCompactHeaders
	}
	return jvm.Release
}

// flags names each setting that differs from the default or from the JVM's present one.
func (m Mode) flags(jvm JVM) string {
	now, release := Current(jvm), m.release(jvm)
	sign := map[bool]string{true: "-XX:+", false: "-XX:-"}
	flags := []string{sign[m.CompressedOops] + oopsFlag}
	free := func(m Mode) bool { return m.CompressedOops || release >= sinceIndependentKlasses }
	if free(m) && (!m.CompressedKlasses || !now.CompressedKlasses && klassesRefused(jvm)) {
		flags = append(flags, sign[m.CompressedKlasses]+klassesFlag)
	}
	if m.Alignment != minAlignment || now.Alignment != minAlignment {
		flags = append(flags, fmt.Sprintf("-XX:%s=%d", alignmentFlag, m.Alignment))
	}
	if m.CompactHeaders || now.CompactHeaders || release >= sinceCompactByDefault {
		if release < sinceStableCompactHeaders {
			flags = append(flags, "-XX:+"+unlockFlag)
		}
		flags = append(flags, sign[m.CompactHeaders]+compactFlag)
	}
	return strings.Join(flags, " ")
}

// klassesRefused reports whether class pointers are wide by an option of their own.
func klassesRefused(jvm JVM) bool {
	now := Current(jvm)
	return !now.CompressedKlasses && (now.CompressedOops || jvm.Release >= sinceIndependentKlasses)
}
