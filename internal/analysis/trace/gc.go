package trace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/target"
)

// heapSummary fires before and after a collection, where the pools' probes are missing.
const heapSummary = "heap-summary"

const unknown = "unknown"

// GC traces the collector's pauses. They are timed by gc-begin and gc-end, and named by the VM operation around them.
type GC struct {
	pauses timingsByName
	// operation is the last that the VM thread began. It is timed itself if it turns out to hold no gc-begin.
	operation      string
	operationBegan time.Duration
	pause          *pause
}

// pause is one that has not ended. It can hold a young collection and then a full one.
type pause struct {
	began                    time.Duration
	thread, depth            int
	before, after, committed map[string]target.Size
}

// Start implements Kind.
func (g *GC) Start(s *Session) error {
	probes, err := s.require("gc-begin", "gc-end")
	if err != nil {
		return err
	}
	if probes[0].Source == Notes {
		probes = append(probes, s.available("vmops-begin", "vmops-end", "mem-pool-gc-begin", "mem-pool-gc-end")...)
	} else {
		probes = append(probes, s.available("vmops-begin", heapSummary)...)
		if vm, err := s.VM(); err == nil && vm.Version.Feature <= 8 {
			s.incomplete("a JDK 8 without probe notes does not show every pause: " + remedy.TraceSafepoints.Error())
		}
	}
	return s.watch(probes, uprobe.Options{}, func(h Hit) { g.handle(s, h) })
}

func (g *GC) handle(s *Session, h Hit) {
	p := g.pause
	switch name := h.Probe.Name; {
	case name == "vmops-begin":
		g.operation, g.operationBegan = h.Name("operation"), h.Time
	case name == "vmops-end":
		// JDK 8's G1 has no gc-begin in its cleanup pause.
		if g.operation == "CGC_Operation" && g.operationBegan > 0 {
			g.report(s, h, &pause{began: g.operationBegan})
		}
		g.operation, g.pause = "", nil
	case name == "gc-begin" && p == nil:
		g.operationBegan = 0
		g.pause = &pause{h.Time, h.Thread, 1, map[string]target.Size{}, map[string]target.Size{}, map[string]target.Size{}}
	case p == nil || p.thread != h.Thread:
		// The sizes of a concurrent cycle belong to no pause.
	case name == "gc-begin":
		p.depth++
	case name == "gc-end":
		if p.depth--; p.depth == 0 {
			g.report(s, h, p)
			g.pause = nil
		}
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
	fields := []Field{{"duration", length}, {"operation", operation}}
	if len(p.after) > 0 {
		fields = append(fields, Field{"used_before", sum(p.before)}, Field{"used_after", sum(p.after)}, Field{"committed", sum(p.committed)})
	}
	g.pauses.add(operation, length)
	s.emit("gc", end.Event, fields...)
}

func sum(pools map[string]target.Size) (total target.Size) {
	for _, size := range pools {
		total += size
	}
	return total
}

// Summary implements Kind.
func (g *GC) Summary(*Session) (Summary, error) { return g.pauses.summary("operations"), nil }
