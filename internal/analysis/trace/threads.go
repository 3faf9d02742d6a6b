package trace

import (
	"cmp"
	"time"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
)

// threadNamed fires when a thread gives its name to the kernel, which a new one does before it runs Java code.
const threadNamed = "thread-named"

// Threads traces the start and end of platform threads.
type Threads struct {
	started, stopped int64
	// running holds the threads that started during the trace.
	running map[int]*startedThread
}

type startedThread struct {
	at time.Duration
	// name is empty until the start has been reported.
	name string
}

// Start implements Kind.
func (t *Threads) Start(s *Session) error {
	t.running = map[int]*startedThread{}
	probes, err := s.require("thread-start", "thread-stop")
	if err != nil {
		return err
	}
	var naming []Probe
	if probes[0].Source == Symtab {
		naming = s.available(threadNamed)
	}
	return s.watch(append(probes, naming...), uprobe.Options{}, func(h Hit) {
		thread := t.running[h.Thread]
		switch h.Probe.Name {
		case "thread-start":
			t.started++
			if t.running[h.Thread] = (&startedThread{at: h.Time}); len(naming) == 0 {
				t.reportStart(s, h)
			}
		case threadNamed:
			if thread != nil && thread.name == "" {
				t.reportStart(s, h)
			} else if thread != nil {
				thread.name = cmp.Or(h.Name("name"), thread.name)
			}
		case "thread-stop":
			t.stopped++
			fields := threadFields(h, h.ThreadName())
			if thread != nil {
				if thread.name == "" {
					t.reportStart(s, h)
				}
				fields = append(threadFields(h, thread.name), Field{"lifetime", h.Time - thread.at})
			}
			delete(t.running, h.Thread)
			s.emit("thread_stop", h.Event, fields...)
		}
	})
}

func (t *Threads) reportStart(s *Session, h Hit) {
	t.running[h.Thread].name = cmp.Or(h.Name("name"), unknown)
	s.emit("thread_start", h.Event, threadFields(h, unknown)...)
}

func threadFields(h Hit, otherName string) []Field {
	fields := []Field{{"name", cmp.Or(h.Name("name"), otherName)}}
	if h.Probe.Source == Notes {
		fields = append(fields, h.Field("thread_id"), h.Field("daemon"))
	}
	return fields
}

// Summary implements Kind.
func (t *Threads) Summary(*Session) (Summary, error) {
	return Summary{Fields: []Field{{"started", t.started}, {"stopped", t.stopped}}}, nil
}
