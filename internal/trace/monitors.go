package trace

import (
	"cmp"
	"time"

	"github.com/jsa-tools/jsa/internal/uprobe"
)

// Monitors traces contention for synchronized, and the calls of wait and notify.
type Monitors struct {
	contention      timingsByName
	waits, notifies int64
	// entering and waiting are by thread.
	entering, waiting map[int]blocked
}

type blocked struct {
	since          time.Duration
	class, monitor Field
}

// Start implements Kind.
func (m *Monitors) Start(s *Session) error {
	m.entering, m.waiting = map[int]blocked{}, map[int]blocked{}
	probes, err := s.Require("monitor-contended-enter", "monitor-contended-entered")
	if err != nil {
		return err
	}
	if probes[0].Source == Symtab {
		s.Warn("without the JVM's own monitor probes, the end of a wait, a notify from optimized code and a virtual thread that unmounts are not seen")
	}
	probes = append(probes, s.available("monitor-wait", "monitor-waited", "monitor-notify", "monitor-notifyAll")...)
	return s.Watch(probes, uprobe.Options{}, func(h Hit) { m.handle(s, h) })
}

func (m *Monitors) handle(s *Session, h Hit) {
	here, thread := blocked{h.Time, h.Field("class"), h.Field("monitor")}, Field{"thread", h.ThreadName()}
	// A virtual thread can go on on another carrier, so the Java id is the better key where there is one.
	key := h.Thread
	if id, ok := h.Number("thread_id"); ok {
		key = int(id)
	}
	switch h.Probe.Name {
	case "monitor-contended-enter":
		m.entering[key] = here
	case "monitor-contended-entered":
		if b, ok := m.entering[key]; ok {
			delete(m.entering, key)
			class, _ := b.class.Value.(string)
			m.contention.add(cmp.Or(class, unknown), h.Time-b.since)
			s.Emit("monitor_contended", h.Event, Field{"duration", h.Time - b.since}, b.class, b.monitor, thread)
		}
	case "monitor-wait":
		m.waits++
		m.waiting[key] = here
		s.Emit("monitor_wait", h.Event, here.class, here.monitor, thread, h.Field("timeout_ms"))
	case "monitor-waited":
		if b, ok := m.waiting[key]; ok {
			delete(m.waiting, key)
			s.Emit("monitor_waited", h.Event, Field{"duration", h.Time - b.since}, b.class, b.monitor, thread)
		}
	default:
		m.notifies++
		s.Emit("monitor_notify", h.Event, here.class, here.monitor, thread, Field{"all", h.Probe.Name == "monitor-notifyAll"})
	}
}

// Summary implements Kind.
func (m *Monitors) Summary(*Session) (Summary, error) {
	summary := m.contention.summary("classes")
	summary.Fields = append(summary.Fields, Field{"still_blocked", len(m.entering)}, Field{"waits", m.waits}, Field{"notifies", m.notifies})
	return summary, nil
}
