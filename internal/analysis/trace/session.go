// Package trace follows what a running JVM does, through uprobes on HotSpot's own probes or on
// functions that stand in for them. Each kind of trace is one file.
package trace

import (
	"fmt"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/sys/launch"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// Session is one trace of one process. It is not safe for concurrent use.
type Session struct {
	PID procfs.PID
	// Library is the libjvm that the process has mapped, or is going to.
	Library *uprobe.File
	// Tracer is set from the start of Run.
	Tracer *uprobe.Tracer
	// startFlags names the boolean flags that are on in a JVM that cannot be asked yet.
	startFlags []string

	notes   []uprobe.Note
	process *ptrace.Process
	tables  *vmstructs.Tables
	jvm     *attach.Session
	ownsJVM bool
	// held is a JVM that jsa has started and not let go yet. live, if set, lets a waiting JVM go.
	held *launch.JVM
	live func() error

	names               *nameEntries
	vtables, batchNames map[target.Address]string

	output       Output
	report       attach.Report
	sources      []Source
	listeners    []listener
	losses       []uprobe.Counter
	ticks        []func() error
	began, ended time.Duration
	reason       string
}

// newSession starts a session on a process that need not have loaded libjvm yet. It takes over the library.
func newSession(pid procfs.PID, library *uprobe.File) (*Session, error) {
	notes, err := library.Notes()
	if err != nil {
		_ = library.Close()
		return nil, err
	}
	notes = slices.DeleteFunc(notes, func(n uprobe.Note) bool { return !slices.Contains(providers, n.Provider) })
	return &Session{PID: pid, Library: library, notes: notes, batchNames: map[target.Address]string{}, report: attach.Report{Complete: true}}, nil
}

// OpenJVM starts a session on a running JVM, which the caller closes after the session.
func OpenJVM(jvm *attach.Session) (*Session, error) {
	if !jvm.IsLive() {
		return nil, fmt.Errorf("%w: probes need a running JVM", attach.ErrNotLive)
	}
	return attach.Peek(jvm, func(v *attach.View) (*Session, error) {
		library, err := uprobe.OpenMapped(v.VM.Target, v.VM.Tables.Library.First)
		if err != nil {
			return nil, err
		}
		s, err := newSession(jvm.PID(), library)
		if err == nil {
			s.jvm, s.tables, s.report = jvm, v.VM.Tables, jvm.Report()
		}
		return s, err
	})
}

// Close removes the probes, if Run has not, and frees all else.
func (s *Session) Close() {
	if s.Tracer != nil {
		s.Tracer.Close()
	}
	if s.process != nil {
		_ = s.process.Close()
	}
	if s.ownsJVM {
		_ = s.jvm.Close()
	}
	_ = s.Library.Close()
	if s.held != nil {
		s.held.Abort()
	}
}

// Process returns the process's memory and mappings.
func (s *Session) Process() (p *ptrace.Process, err error) {
	if s.process == nil {
		s.process, err = ptrace.Open(s.PID)
	}
	return s.process, err
}

// Tables returns HotSpot's description of its types. It fails until libjvm has been loaded, which is well before VM works.
func (s *Session) Tables() (*vmstructs.Tables, error) {
	if s.tables == nil {
		process, err := s.Process()
		if err != nil {
			return nil, err
		}
		tables, err := vmstructs.Load(process)
		if err != nil {
			return nil, err
		}
		s.tables = tables
	}
	return s.tables, nil
}

// JVM opens the JVM on first use. It fails while the JVM is starting, and can be called again.
func (s *Session) JVM() (*attach.Session, error) {
	if s.jvm == nil {
		jvm, err := attach.OpenPID(s.PID, attach.Options{SkipSelfCheck: true})
		if err != nil {
			return nil, err
		}
		s.jvm, s.ownsJVM = jvm, true
		s.report.Warnings = append(s.report.Warnings, jvm.Report().Warnings...)
	}
	return s.jvm, nil
}

// VM returns a new VM for the running JVM, with empty caches. It fails as JVM does.
func (s *Session) VM() (*hotspot.VM, error) {
	jvm, err := s.JVM()
	if err != nil {
		return nil, err
	}
	return attach.Peek(jvm, func(v *attach.View) (*hotspot.VM, error) { return v.VM, nil })
}

// flagOn reports whether a boolean flag is on.
func (s *Session) flagOn(name string) bool {
	if vm, err := s.VM(); err == nil {
		return vm.BoolFlag(name)
	}
	return slices.Contains(s.startFlags, name)
}

// hasNotes reports whether libjvm was built with its DTrace probes. One that was not may refuse their flags.
func (s *Session) hasNotes() bool { return len(s.notes) > 0 }

// warn adds a warning, once. Those given before the probes are live are shown then.
func (s *Session) warn(message string) {
	if !slices.Contains(s.report.Warnings, message) {
		s.report.Warnings = append(s.report.Warnings, message)
	}
}

// incomplete marks the trace as partial, and says why.
func (s *Session) incomplete(reason string) {
	s.report.Complete = false
	s.warn(reason)
}

// Report qualifies the trace so far.
func (s *Session) Report() attach.Report {
	report := s.report
	if s.jvm != nil {
		report.Pause = s.jvm.Report().Pause
	}
	return report
}
