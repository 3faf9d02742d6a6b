package trace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// heapSummary fires before and after a collection, where the pools' probes are missing.
const heapSummary = "heap-summary"

const unknown = "unknown"

// GC traces the collector's pauses. They are timed by gc-begin and gc-end, and named by the VM operation around them.
type GC struct {
	pauses, kinds timingsByName
	// operation is the last that the VM thread began.
	operation string
	pause     *pause
	// marked is what a marker has said since the last pause or operation.
	marked pauseKind
	// typed is set if G1's young and mixed pauses pass a marker. collector is "" until the JVM can be asked.
	typed     bool
	collector hotspot.Collector
}

// pause is one that has not ended. It can hold a young collection and then a full one.
type pause struct {
	began  time.Duration
	thread int
	// depth is 0 for an operation that has had no gc-begin, and may collect all the same.
	depth                    int
	before, after, committed map[string]target.Size
	tally                    tally
}

func pauseFrom(h Hit, depth int) *pause {
	return &pause{h.Time, h.Thread, depth, map[string]target.Size{}, map[string]target.Size{}, map[string]target.Size{}, tallyAt(h)}
}

// Start implements Kind.
func (g *GC) Start(s *Session) error {
	probes, err := s.require("gc-begin", "gc-end")
	if err != nil {
		return err
	}
	g.learnCollector(s)
	probes = append(probes, s.available("vmops-begin")...)
	sizes := []string{"mem-pool-gc-begin", "mem-pool-gc-end"}
	if probes[0].Source == Symtab {
		sizes = []string{heapSummary}
	}
	if probes[0].Source == Notes || g.needsEnds(s) {
		probes = append(probes, s.available("vmops-end")...)
	}
	countAt(s, probes)
	probes = slices.Concat(probes, s.available(sizes...), s.available(markers(g.collector)...))
	g.typed = slices.ContainsFunc(probes, func(p Probe) bool { return g1Kinds[p.Name] != nil })
	return s.watch(probes, uprobe.Options{}, func(h Hit) { g.handle(s, h) })
}

// needsEnds reports whether to probe the return from each operation, for the pauses that pass no stand-in for gc-begin.
// That is inlined into operations of Serial, Parallel and CMS, and G1's cleanup has none up to JDK 10.
func (g *GC) needsEnds(s *Session) bool {
	vm, err := s.VM()
	if err == nil && vm.Version.Feature <= 8 {
		s.incomplete("a JDK 8 without probe notes does not show every pause: " + remedy.TraceSafepoints.Error())
	}
	if err == nil && vm.Version.Feature > 10 && !slices.Contains([]hotspot.Collector{hotspot.Serial, hotspot.Parallel, hotspot.CMS}, vm.Collector) {
		return false
	}
	if !s.Tracer.CanProbeReturns() {
		s.incomplete("pauses may be missed, as this kernel cannot probe a return under seccomp: " + remedy.TraceSafepoints.Error())
		return false
	}
	return true
}

func (g *GC) handle(s *Session, h Hit) {
	p := g.pause
	switch name := h.Probe.Name; {
	case marked(h) != "":
		g.marked = marked(h)
	case name == "vmops-begin":
		g.operation, g.marked = h.Name("operation"), ""
		if p == nil || p.depth == 0 {
			g.pause = pauseFrom(h, 0)
		}
	case name == "vmops-end":
		// Up to JDK 10, G1 has neither gc-begin nor sizes in its cleanup pause.
		if p != nil && p.depth == 0 && (len(p.after) > 0 || g.operation == "CGC_Operation") {
			g.report(s, h, p)
		}
		g.operation, g.pause = "", nil
	case name == "gc-begin" && (p == nil || p.depth == 0):
		g.pause = pauseFrom(h, 1)
	case p == nil || p.thread != h.Thread:
		// The sizes of a concurrent cycle belong to no pause.
	case name == "gc-begin":
		p.depth++
	case name == "gc-end":
		if p.depth == 1 {
			g.report(s, h, p)
			g.pause = nil
		}
		p.depth = max(0, p.depth-1)
	case name == heapSummary:
		start, _ := h.Number("start")
		committed, _ := h.Number("committed_end")
		reserved, _ := h.Number("reserved_end")
		after, _ := h.Number("after")
		if used, ok := h.Number("used"); ok && start < committed && committed <= reserved && used <= reserved-start {
			p.measure("heap", after != 0, used, committed-start)
		}
	default:
		used, _ := h.Number("used")
		committed, _ := h.Number("committed")
		if pool := h.Name("pool"); isHeapPool(pool) {
			p.measure(pool, name == "mem-pool-gc-end", used, committed)
		}
	}
}

func isHeapPool(name string) bool {
	return !slices.ContainsFunc([]string{"Code", "Metaspace", "Compressed Class"}, func(other string) bool { return strings.HasPrefix(name, other) })
}

func (p *pause) measure(pool string, after bool, used, committed uint64) {
	const maxPools = 64
	if _, seen := p.before[pool]; !seen && !after && len(p.before) < maxPools {
		p.before[pool] = target.Size(used)
	} else if seen && after {
		p.after[pool], p.committed[pool] = target.Size(used), target.Size(committed)
	}
}

func (g *GC) report(s *Session, end Hit, p *pause) {
	operation, length := cmp.Or(g.operation, unknown), end.Time-p.began
	kind := g.kindOf(s, end, p)
	fields := []Field{{"duration", length}, {"kind", string(kind)}, {"operation", operation}}
	if len(p.after) > 0 {
		fields = append(fields, Field{"used_before", sum(p.before)}, Field{"used_after", sum(p.after)}, Field{"committed", sum(p.committed)})
	}
	g.pauses.add(operation, length)
	g.kinds.add(string(kind), length)
	g.marked = ""
	s.emit("gc", end.Event, fields...)
}

func (g *GC) learnCollector(s *Session) {
	if g.collector != "" {
		return
	}
	if vm, err := s.VM(); err == nil {
		g.collector = vm.Collector
	}
}

func (g *GC) kindOf(s *Session, end Hit, p *pause) pauseKind {
	g.learnCollector(s)
	// A JVM that the trace has started may be gone before it is asked.
	neverMixed := g.collector != hotspot.G1 && (g.collector != "" || g.typed && !strings.HasPrefix(g.operation, "G1"))
	kind := evidence{g.operation, g.marked, p.tally, tallyAt(end), neverMixed}.kind()
	if !g.typed && (kind == youngOrMixed || kind == remarkOrCleanup) {
		s.warn("this libjvm lacks the symbols that tell G1's young pauses from mixed ones, and remark from cleanup")
	}
	return kind
}

func sum(pools map[string]target.Size) (total target.Size) {
	for _, size := range pools {
		total += size
	}
	return total
}

// Summary implements Kind.
func (g *GC) Summary(*Session) (Summary, error) {
	summary := g.kinds.summary("kinds")
	summary.Tables = append(summary.Tables, g.pauses.summary("operations").Tables...)
	return summary, nil
}
