package trace

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/vmstructs"
)

// pauseKind says what a pause did, in the words of the JVM's own log.
type pauseKind string

const (
	youngPause   pauseKind = "young"
	mixedPause   pauseKind = "mixed"
	fullPause    pauseKind = "full"
	degenerated  pauseKind = "degenerated"
	remark       pauseKind = "remark"
	cleanup      pauseKind = "cleanup"
	markStart    pauseKind = "mark_start"
	markEnd      pauseKind = "mark_end"
	relocation   pauseKind = "relocate_start"
	noCollection pauseKind = "none"

	// These are all that a stripped libjvm tells.
	youngOrMixed    pauseKind = "young_or_mixed"
	remarkOrCleanup pauseKind = "remark_or_cleanup"
	unknownPause    pauseKind = unknown
)

// operationKinds goes by the start of a VM operation's name, without the spaces that notes have in Shenandoah's.
var operationKinds = []struct {
	prefix string
	kind   pauseKind
}{
	{"G1PauseRemark", remark}, {"G1PauseCleanup", cleanup}, {"G1Concurrent", remarkOrCleanup}, {"CGC_Operation", remarkOrCleanup},
	{"CMS_Initial_Mark", "initial_mark"}, {"CMS_Final_Remark", remark},
	{"ZMarkStart", markStart}, {"ZMarkEnd", markEnd}, {"ZRelocateStart", relocation},
	{"XMarkStart", markStart}, {"XMarkEnd", markEnd}, {"XRelocateStart", relocation},
	{"ShenandoahInitMark", "init_mark"}, {"ShenandoahFinalMark", "final_mark"}, {"ShenandoahFinalRoots", "final_roots"},
	{"ShenandoahInitUpdateRef", "init_update_refs"}, {"ShenandoahFinalUpdateRef", "final_update_refs"},
	{"ShenandoahDegeneratedGC", degenerated}, {"ShenandoahFullGC", fullPause},
}

// The stand-ins that tell what a pause does where its operation does not.
const (
	g1Type         = "g1-type"
	g1Pause        = "g1-pause"
	g1Remark       = "g1-remark"
	g1Cleanup      = "g1-cleanup"
	zMarkStart     = "z-mark-start"
	zMarkEnd       = "z-mark-end"
	zRelocateStart = "z-relocate-start"
	shenandoahFull = "shenandoah-full"
)

var markedKinds = map[string]pauseKind{
	g1Remark: remark, g1Cleanup: cleanup, zMarkStart: markStart, zMarkEnd: markEnd, zRelocateStart: relocation, shenandoahFull: fullPause,
}

// g1Kinds decodes the enum that G1 passes to its tracer, which HotSpot does not export. It changed with the function, in JDK 17.
var g1Kinds = map[string]map[uint64]pauseKind{
	g1Type:  {0: youngPause, 1: youngPause, 2: youngPause, 3: mixedPause},
	g1Pause: {0: youngPause, 1: youngPause, 2: youngPause, 3: youngPause, 6: mixedPause},
}

func g1TypeArgument(_ *Session, at *site, _ uprobe.Symbol) {
	at.add(parameter{"type", number}, uprobe.Argument(1).As(1, false))
}

// markers names the stand-ins for a collector, or for all if it is not known yet.
func markers(collector hotspot.Collector) []string {
	g1, z, shenandoah := []string{g1Type, g1Pause, g1Remark, g1Cleanup}, []string{zMarkStart, zMarkEnd, zRelocateStart}, []string{shenandoahFull}
	return map[hotspot.Collector][]string{"": slices.Concat(g1, z, shenandoah), hotspot.G1: g1, hotspot.ZGC: z, hotspot.Shenandoah: shenandoah}[collector]
}

// marked returns what the hit of a marker says, or "" for any other.
func marked(h Hit) pauseKind {
	if kinds, typed := g1Kinds[h.Probe.Name]; typed {
		if n, ok := h.Number("type"); ok && kinds[n] != "" {
			return kinds[n]
		}
		return youngOrMixed
	}
	return markedKinds[h.Probe.Name]
}

// countAt has the kernel copy the heap's counts of collections at each site. That of the full ones is not exported: it follows the other.
func countAt(s *Session, probes []Probe) {
	e, err := vmstructs.Bind[struct {
		Heap  vmstructs.Static `vm:"Universe::_collectedHeap" kind:"pointer"`
		Count vmstructs.Field  `vm:"CollectedHeap::_total_collections" kind:"integer"`
	}](s.Tables)
	if err != nil {
		return
	}
	heap := uprobe.Constant(int64(e.Heap.Address)).Load(0, pointerSize)
	for _, p := range probes {
		for i := range p.sites {
			p.sites[i].add(parameter{"collections", number}, heap.Load(e.Count.Offset, e.Count.Width))
			p.sites[i].add(parameter{"full_collections", number}, heap.Load(e.Count.Offset+e.Count.Width, e.Count.Width))
		}
	}
}

// tally is those counts at one moment.
type tally struct {
	all, full uint32
	known     bool
}

func tallyAt(h Hit) tally {
	all, hasAll := h.Number("collections")
	full, hasFull := h.Number("full_collections")
	return tally{uint32(all), uint32(full), hasAll && hasFull}
}

// evidence is what the probes saw of one pause.
type evidence struct {
	operation     string
	marked        pauseKind
	before, after tally
	// neverMixed is set if a collection that is neither full nor marked can only be young.
	neverMixed bool
}

// kind names a pause that holds several collections by the gravest.
func (e evidence) kind() pauseKind {
	named := unknownPause
	for _, o := range operationKinds {
		if strings.HasPrefix(strings.ReplaceAll(e.operation, " ", ""), o.prefix) {
			named = o.kind
		}
	}
	all, full := e.after.all-e.before.all, e.after.full-e.before.full
	switch {
	case e.marked != "" && e.marked != youngPause && e.marked != mixedPause && e.marked != youngOrMixed:
		return e.marked
	case named != unknownPause:
		return named
	case strings.HasPrefix(e.operation, "Z"), strings.HasPrefix(e.operation, "X"), strings.HasPrefix(e.operation, "Shenandoah"):
		// These collectors count cycles.
		return unknownPause
	case e.operation == "" && e.marked == "", !e.before.known, !e.after.known, full > all:
		return unknownPause
	case full > 0:
		return fullPause
	case all == 0:
		return noCollection
	case e.marked != "":
		return e.marked
	case e.neverMixed:
		return youngPause
	}
	return youngOrMixed
}
