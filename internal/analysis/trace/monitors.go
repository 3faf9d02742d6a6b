package trace

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/vmstructs"
)

// From JDK 24 a virtual thread leaves its carrier to wait for a monitor. HotSpot's probes take that for the end
// of a wait, and miss the end of contention, so stand-ins follow the thread from there.
const (
	unmountsToWait  = "virtual-thread-waits"
	unmountsToEnter = "virtual-thread-enters"
	// triedToEnter follows unmountsToEnter at once, and says whether the monitor had come free.
	triedToEnter  = "virtual-thread-tried"
	mountsEntered = "virtual-thread-entered"
)

// Monitors traces contention for synchronized, and the calls of wait and notify.
type Monitors struct {
	contention      timingsByName
	waits, notifies int64
	// entering, waiting and trying are by the kernel's thread.
	entering, waiting map[int]blocked
	trying            map[int]virtualID
	unmounted         map[virtualID]blocked
	// missesUnmounts is set if the stand-ins for that are lacking, and sawPool once a thread was named like a carrier.
	missesUnmounts, sawPool bool
}

type blocked struct {
	since          time.Duration
	class, monitor Field
	inWait         bool
}

// Start implements Kind.
func (m *Monitors) Start(s *Session) error {
	m.entering, m.waiting, m.trying, m.unmounted = map[int]blocked{}, map[int]blocked{}, map[int]virtualID{}, map[virtualID]blocked{}
	probes, err := s.require("monitor-contended-enter", "monitor-contended-entered")
	if err != nil {
		return err
	}
	if probes[0].Source == Symtab {
		s.warn("without the JVM's own monitor probes, the end of a wait and a notify from optimized code are not seen")
	}
	probes = append(probes, s.available("monitor-wait", "monitor-waited", "monitor-notify", "monitor-notifyAll")...)
	if e, err := vmstructs.Bind[mountEntries](s.Tables); err == nil && e.MountedID.Exists() {
		unmounts, err := s.require(unmountsToWait, unmountsToEnter, triedToEnter, mountsEntered)
		probes, m.missesUnmounts = append(probes, unmounts...), err != nil
	}
	return s.watch(probes, uprobe.Options{}, func(h Hit) { m.handle(s, h) })
}

func (m *Monitors) handle(s *Session, h Hit) {
	here, thread := blocked{since: h.Time, class: h.Field("class"), monitor: h.Field("monitor")}, Field{"thread", h.ThreadName()}
	m.sawPool = m.sawPool || strings.HasPrefix(h.ThreadName(), "ForkJoinPool-")
	switch h.Probe.Name {
	case "monitor-contended-enter":
		m.entering[h.Thread] = here
	case "monitor-contended-entered":
		if b, ok := take(m.entering, h.Thread); ok {
			m.end(s, h, b)
		}
	case "monitor-wait":
		m.waits++
		here.inWait = true
		m.waiting[h.Thread] = here
		s.emit("monitor_wait", h.Event, here.class, here.monitor, thread, h.Field("timeout_ms"))
	case "monitor-waited":
		if b, ok := take(m.waiting, h.Thread); ok {
			m.end(s, h, b)
		}
	case "monitor-notify", "monitor-notifyAll":
		m.notifies++
		s.emit("monitor_notify", h.Event, here.class, here.monitor, thread, Field{"all", h.Probe.Name == "monitor-notifyAll"})
	default:
		m.handleVirtual(s, h, here)
	}
}

func (m *Monitors) handleVirtual(s *Session, h Hit, here blocked) {
	number, _ := h.Number("virtual_thread_id")
	id := virtualID(number)
	switch h.Probe.Name {
	case unmountsToWait:
		if b, ok := take(m.waiting, h.Thread); ok && len(m.unmounted) < maxCallers {
			m.unmounted[id] = b
		}
		return
	case unmountsToEnter:
		m.trying[h.Thread] = id
		if b, ok := take(m.entering, h.Thread); ok {
			here = b
		}
		// A thread whose wait has timed out comes here too, with its place in the queue.
		if waiter, _ := h.Number("waiter"); waiter == 0 && len(m.unmounted) < maxCallers {
			m.unmounted[id] = here
		}
		return
	case triedToEnter:
		id, _ = take(m.trying, h.Thread)
		if entered, _ := h.Number("entered"); entered == 0 {
			return
		}
	}
	if b, ok := take(m.unmounted, id); ok {
		m.end(s, h, b, id.field())
	}
}

func take[K comparable, V blocked | virtualID](from map[K]V, key K) (V, bool) {
	value, ok := from[key]
	delete(from, key)
	return value, ok
}

// end reports that a thread has got the monitor.
func (m *Monitors) end(s *Session, h Hit, b blocked, more ...Field) {
	event := "monitor_waited"
	if !b.inWait {
		event = "monitor_contended"
		class, _ := b.class.Value.(string)
		m.contention.add(cmp.Or(class, unknown), h.Time-b.since)
	}
	s.emit(event, h.Event, append([]Field{{"duration", h.Time - b.since}, b.class, b.monitor, {"thread", h.ThreadName()}}, more...)...)
}

// mayHaveCarriers reports whether a virtual thread can have run. A JVM that has gone cannot deny it.
func mayHaveCarriers(s *Session) bool {
	vm, err := s.VM()
	if err != nil {
		return true
	}
	classes, err := vm.Classes()
	return err != nil || slices.ContainsFunc(classes, func(c *heap.Class) bool { return c.Name == "jdk.internal.misc.CarrierThread" })
}

// Summary implements Kind.
func (m *Monitors) Summary(s *Session) (Summary, error) {
	if m.missesUnmounts && m.sawPool && mayHaveCarriers(s) {
		s.incomplete("the contention of virtual threads is missing, and their waits end too early: following them takes a libjvm that is not stripped")
	}
	stillBlocked := len(m.entering)
	for _, b := range m.unmounted {
		if !b.inWait {
			stillBlocked++
		}
	}
	summary := m.contention.summary("classes")
	summary.Fields = append(summary.Fields, Field{"still_blocked", stillBlocked}, Field{"waits", m.waits}, Field{"notifies", m.notifies})
	return summary, nil
}
