// Package attach reads a HotSpot JVM from outside. Open a target, then run a function on it with
// Peek, which lets the JVM run, Hold, which stops it for a bounded time, or Analyse, which
// stops it only to copy the heap.
package attach

import (
	"cmp"
	"errors"
	"os"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/corefile"
	"github.com/jsa-tools/jsa/internal/format/mapped"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/heapdump"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// DefaultMaxPause is the pause limit where Options gives none.
const DefaultMaxPause = 10 * time.Second

// ErrNotLive means that a job needs a JVM that runs, and was given a file.
var ErrNotLive = errors.New("a file holds only one moment")

// Options adjusts how a JVM is read. The zero value is fine.
type Options struct {
	// MaxPause bounds all the stops of one call of Hold, Copy or Analyse together.
	MaxPause time.Duration
	// TempDir is where a capture goes if memory is short, and where a compressed core is unpacked.
	// Empty means $TMPDIR, /tmp or /var/tmp.
	TempDir string
	// Sysroot is a directory with the files that a core's process had mapped.
	Sysroot string
	// Assume, if set, is the options that the JVM of a heap dump ran with.
	Assume *fieldmodel.Options
	// Guard, if set, is armed around each stop.
	Guard func(limit time.Duration) (disarm func(), err error)
	// Allow32Bit opens a 32-bit JVM, which is otherwise refused. Of such a JVM only the version,
	// the collector, the flags and the pointer format are read rightly.
	Allow32Bit bool
	// ManyQuestions makes the first capture gather what any later Analyse may want, though that lengthens its stop.
	ManyQuestions bool
	// SkipSelfCheck is for a caller that shows no Report, or whose JVM has only just started and so would fail the check.
	SkipSelfCheck bool
}

// Session is an open target, with at most one capture of its heap. It is not safe for concurrent use.
type Session struct {
	options Options
	// Exactly one of process, image and dump is set. A dump has no vm.
	dump *heapdump.Dump
	file mapped.File
	// frozen stands in for the file of an image that Freeze has made.
	frozen *frozenCopy
	live
	image  *corefile.Image
	vm     *hotspot.VM
	report Report
	// standing is what Freeze found to hold for every answer.
	standing Report
	// kept is the capture that Analyse has left, or nil.
	kept *keptCapture
	// limitFrom is the pause so far at which a shared limit began, or nil.
	limitFrom *time.Duration
}

// Report qualifies the answers that a JVM has given so far.
type Report struct {
	// Complete is false when an answer lacks something or may be wrong. Warnings then says why.
	Complete bool
	// Pause is the length of all stops together, rejected ones too.
	Pause    time.Duration
	Stops    int
	Warnings []string
	// Notes explain an answer that is in order.
	Notes []string
}

// Close frees the handle on the target.
func (s *Session) Close() error {
	forgotten := s.dropCapture()
	if s.frozen != nil {
		return errors.Join(forgotten, s.frozen.store.Close())
	}
	if s.dump != nil {
		return errors.Join(forgotten, s.file.Close())
	}
	if s.image != nil {
		return errors.Join(forgotten, s.image.Close(), s.file.Close())
	}
	if s.heapFile != nil {
		_ = s.heapFile.Close()
	}
	return errors.Join(forgotten, s.process.Close())
}

// PID returns the id of the JVM's process. A heap dump does not tell it.
func (s *Session) PID() procfs.PID {
	if s.dump != nil {
		return 0
	}
	if s.image != nil {
		return procfs.PID(s.image.PID)
	}
	return s.process.PID()
}

// IsLive reports whether the target is a process and not a file.
func (s *Session) IsLive() bool { return s.process != nil }

// RanOn returns the name of the JVM's machine. A core does not tell it.
func (s *Session) RanOn() (host string) {
	if s.IsLive() {
		host, _ = os.Hostname()
	} else if s.image != nil && s.image.Origin != nil {
		host = s.image.Origin.Host
	}
	return host
}

// Host returns the name of the JVM's machine, or else of this one.
func (s *Session) Host() string {
	host, _ := os.Hostname()
	return cmp.Or(s.RanOn(), host)
}

// Time returns the moment that the target shows. A core has no time of its own, and that of its file changes
// with each copy, so there it is the last that the JVM noted, or else zero.
func (s *Session) Time() time.Time {
	switch {
	case s.dump != nil:
		return s.dump.Time()
	case s.image == nil:
		return time.Now()
	case s.image.Origin != nil:
		return s.image.Origin.Time
	}
	return s.vm.On(s.image).LastTick()
}

// source is the target while it is not held.
func (s *Session) source() target.Target {
	if s.image != nil {
		return s.image
	}
	return s.process
}

// Settings returns the JVM's release, collector and format. Of a heap dump, that is what could be inferred.
func (s *Session) Settings() fieldmodel.JVM {
	if s.dump != nil {
		return s.dump.JVM
	}
	return fieldmodel.Describe(s.vm)
}

// Release returns the number in "JDK 17".
func (s *Session) Release() int { return s.Settings().Release }

// Collector returns the JVM's garbage collector. A heap dump does not tell it.
func (s *Session) Collector() hotspot.Collector { return s.Settings().Collector }

// Walkable reports whether garbage can be found too.
func (s *Session) Walkable() bool { return gc.Walkable(s.Collector()) }

// Report sums up the calls made so far, failed ones too.
func (s *Session) Report() Report {
	if s.image != nil {
		return s.fileReport()
	}
	report := s.report
	if s.dump != nil {
		defects := s.dump.Defects()
		report.Complete, report.Warnings = report.Complete && defects == nil, append(defects, report.Warnings...)
		return report
	}
	report.Pause = s.process.Paused()
	return report
}

// HeapView is what a function sees of a heap at one moment, whatever the target. It is valid until that function returns.
type HeapView struct {
	Heap *heap.Heap
	// Caveats goes into the Report, if this attempt turns out to be the one that counts.
	*heap.Caveats
	// LastTry is set when there will be no further attempt. The function should then give
	// what it can and call Incomplete, rather than fail with heap.ErrUnsettled.
	LastTry bool
	// Census counts all objects, garbage included, with no copy of the heap. It needs a Session that is Walkable.
	Census func(heap.CensusOptions) (heap.Census, error)

	known *heap.Index
}

// IsKnownObject reports whether an earlier question has shown that an object starts at an address. That saves a walk.
func (v *HeapView) IsKnownObject(a target.Address) bool { return v.known != nil && v.known.Has(a) }

// knownObjects is nil for a JVM that runs, whose objects move.
func (s *Session) knownObjects() *heap.Index {
	if s.kept == nil || s.IsLive() {
		return nil
	}
	return s.kept.latest
}

// View is a HeapView of a JVM, with the rest of it. A heap dump has none.
type View struct {
	HeapView
	// VM is the C++ side, and GC where the objects lie.
	VM *hotspot.VM
	GC *gc.Source
	// Collecting is set when the JVM was stopped inside a collection, so objects may be half moved.
	Collecting bool

	// earlierTries counts the captures before this one.
	earlierTries int
	// store holds the copy that is read, if any is.
	store *capture.Store
}

// NewView reads a JVM through a target, with empty caches.
func NewView(vm *hotspot.VM, t target.Target) *View {
	v := &View{VM: vm}
	v.Caveats, v.Census = &heap.Caveats{}, v.census
	v.Through(t)
	return v
}

func (s *Session) view(t target.Target) *View {
	if s.heapFile != nil {
		t = s.heapFile.Through(t)
	}
	v := NewView(s.vm, t)
	v.known = s.knownObjects()
	return v
}

// Through makes the view read another target from now on, with empty caches.
func (v *View) Through(t target.Target) {
	v.VM = v.VM.On(t)
	v.GC = gc.New(v.VM)
	v.Heap = v.GC.Heap
	v.Heap.Caveats = v.Caveats
}

func (s *Session) accept(v *heap.Caveats) {
	all := heap.Caveats{Warnings: s.report.Warnings, Notes: s.report.Notes}
	for _, warning := range v.Warnings {
		all.Warn(warning)
	}
	for _, note := range v.Notes {
		all.Note(note)
	}
	s.report.Complete, s.report.Warnings, s.report.Notes = s.report.Complete && !v.Partial, all.Warnings, all.Notes
}

// Warn adds a warning to the Report.
func (s *Session) Warn(message string) { s.accept(&heap.Caveats{Warnings: []string{message}}) }

// Incomplete is Warn for what makes the answer partial.
func (s *Session) Incomplete(reason string) {
	s.accept(&heap.Caveats{Partial: true, Warnings: []string{reason}})
}

// Peek runs read while the JVM keeps running. It suits what is fixed after start-up or is one word.
func Peek[T any](s *Session, read func(*View) (T, error)) (none T, _ error) {
	if s.dump != nil {
		return none, errOnlyObjects
	}
	v := s.view(s.source())
	v.LastTry = true
	result, err := read(v)
	if err == nil {
		s.accept(v.Caveats)
	}
	return result, err
}
