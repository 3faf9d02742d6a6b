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
	// Library is the libjvm that the process has mapped. Its Tables can be read well before VM works.
	Library *uprobe.File
	Tables  *vmstructs.Tables
	// Tracer is set from the start of Run.
	Tracer *uprobe.Tracer
	// startFlags names the boolean flags that are on in a JVM that cannot be asked yet.
	startFlags []string

	notes   []uprobe.Note
	process *ptrace.Process
	jvm     *attach.Session
	ownsJVM bool
	// held is a JVM that jsa has started and not let go yet. live, if set, lets a waiting JVM go.
	held *launch.JVM
	live func() error

	names               nameEntries
	namesErr            error
	vtables, batchNames map[target.Address]string

	meter        *uprobe.Meter
	output       Output
	report       attach.Report
	sources      []Source
	listeners    []listener
	losses       []uprobe.Counter
	ticks        []func() error
	began, ended time.Duration
	reason       string
}

// newSession starts a session on a process that has loaded libjvm, but need not have created the JVM. The tables may be nil.
func newSession(pid procfs.PID, tables *vmstructs.Tables) (_ *Session, err error) {
	s := &Session{PID: pid, Tables: tables, batchNames: map[target.Address]string{}, report: attach.Report{Complete: true}}
	if s.process, err = ptrace.Open(pid); err != nil {
		return nil, err
	}
	if tables == nil {
		s.Tables, err = vmstructs.Load(s.process)
	}
	if err == nil {
		s.Library, err = uprobe.OpenMapped(s.process, s.Tables.Library.First)
	}
	if err != nil {
		_ = s.process.Close()
		return nil, err
	}
	if s.notes, err = s.Library.Notes(); err != nil {
		s.Close()
		return nil, err
	}
	s.notes = slices.DeleteFunc(s.notes, func(n uprobe.Note) bool { return !slices.Contains(providers, n.Provider) })
	s.names, s.namesErr = vmstructs.Bind[nameEntries](s.Tables)
	return s, nil
}

// OpenJVM starts a session on a running JVM, which the caller closes after the session.
func OpenJVM(jvm *attach.Session) (*Session, error) {
	if !jvm.IsLive() {
		return nil, fmt.Errorf("%w: probes need a running JVM", attach.ErrNotLive)
	}
	return attach.Peek(jvm, func(v *attach.View) (*Session, error) {
		s, err := newSession(jvm.PID(), v.VM.Tables)
		if err == nil {
			s.jvm, s.report = jvm, jvm.Report()
		}
		return s, err
	})
}

// Close removes the probes, if Run has not, and frees all else.
func (s *Session) Close() {
	if s.Tracer != nil {
		s.Tracer.Close()
	}
	_ = s.process.Close()
	if s.ownsJVM {
		_ = s.jvm.Close()
	}
	_ = s.Library.Close()
	if s.held != nil {
		s.held.Abort()
	}
}

// VM returns a new VM for the running JVM, with empty caches. It fails while the JVM is starting, and can be called again.
func (s *Session) VM() (*hotspot.VM, error) {
	if s.jvm == nil {
		jvm, err := attach.OpenPID(s.PID, attach.Options{SkipSelfCheck: true})
		if err != nil {
			return nil, err
		}
		s.jvm, s.ownsJVM = jvm, true
		s.report.Warnings = append(s.report.Warnings, jvm.Report().Warnings...)
	}
	return attach.Peek(s.jvm, func(v *attach.View) (*hotspot.VM, error) { return v.VM, nil })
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
