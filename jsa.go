// Package jsa runs your own logic against a HotSpot JVM, from outside: a running one, a core, a snapshot or a heap dump.
//
// Open a target, then pass a function to one of three ways of reading:
//
//   - [Peek] lets the JVM run. It suits flags and what else is fixed after start-up.
//   - [Hold] stops the JVM while the function runs.
//   - [Capture] stops the JVM only while its heap is copied, and runs the function on the copy.
//
// Or open a [Session], which keeps one moment for many questions: retained sizes, paths from the roots, referrers and threads.
//
// The JVM is never written to or signalled, and is released whatever happens: at the pause limit,
// when the context ends, if the function panics, and if your program dies. Importing the package has
// no side effects, and it installs no signal handlers or timers.
//
// Three things matter to a program that reads its own child. The kernel reports a stop to every waiter in the
// program, so it must not be inside exec.Cmd.Wait for that child meanwhile. Each stop ends one of the
// program's threads, so a child with Pdeathsig must be started from a goroutine that stays locked to its
// thread. And if the program is itself suspended during a stop, the JVM waits for it.
package jsa

import (
	"context"
	"io"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/procfs"
)

// Options adjusts how a JVM is read. The zero value is fine.
type Options struct {
	// MaxPause bounds all the stops of one call together. The default is 10 seconds.
	MaxPause time.Duration
	// TempDir is where a copy of the heap goes if memory is short, and where a compressed core is unpacked.
	TempDir string
	// Sysroot is a directory with the files that a core lacks.
	Sysroot string
	// Assume is the options that the JVM of a heap dump ran with, such as "-XX:-UseCompressedOops". Without it they are inferred.
	Assume string
}

func (o Options) internal() attach.Options {
	return attach.Options{MaxPause: o.MaxPause, TempDir: o.TempDir, Sysroot: o.Sysroot}
}

// JVM is an open target. It is not safe for concurrent use.
type JVM struct {
	inner  *attach.Session
	closed bool
}

// OpenPID opens a running JVM, without stopping it.
func OpenPID(pid int, options Options) (*JVM, error) {
	return opened(func() (*attach.Session, error) { return attach.OpenPID(procfs.PID(pid), options.internal()) })
}

// OpenFile opens a snapshot, a core from the kernel or gcore, or an HPROF heap dump. It may be compressed with gzip or zstd.
// The file must not change while it is open.
func OpenFile(name string, options Options) (*JVM, error) {
	return opened(func() (*attach.Session, error) {
		return openFile(context.Background(), name, options.internal(), options.Assume)
	})
}

func openFile(ctx context.Context, name string, options attach.Options, assume string) (*attach.Session, error) {
	if assume != "" {
		stated, err := fieldmodel.ParseOptions(assume)
		if err != nil {
			return nil, err
		}
		options.Assume = &stated
	}
	return attach.OpenFile(ctx, name, options)
}

func opened(open func() (*attach.Session, error)) (*JVM, error) {
	inner, err := guarded(open)
	if err != nil {
		return nil, err
	}
	return &JVM{inner: inner}, nil
}

// Close frees the handle on the target. It may be called again.
func (j *JVM) Close() error {
	if j.closed {
		return nil
	}
	j.closed = true
	return j.inner.Close()
}

// PID returns the id that the JVM's process has, or had. It is 0 for a heap dump.
func (j *JVM) PID() int { return int(j.inner.PID()) }

// Release returns the number in "JDK 17".
func (j *JVM) Release() int { return j.inner.Release() }

// Collector names the garbage collector: Serial, Parallel, CMS, Epsilon, G1, Shenandoah, ZGC or Generational ZGC.
// It is empty for a heap dump.
func (j *JVM) Collector() string { return string(j.inner.Collector()) }

// Report qualifies the answers that a JVM has given so far.
type Report struct {
	// Complete is false when an answer lacks something or may be wrong. Warnings then says why.
	Complete bool
	// Pause is the length of all stops together, rejected ones too.
	Pause    time.Duration
	Warnings []string
}

// Report sums up the calls made so far. Check it: a call that had to make do with a bad moment returns no error.
func (j *JVM) Report() Report {
	r := j.inner.Report()
	return Report{Complete: r.Complete, Pause: r.Pause, Warnings: r.Warnings}
}

// Snapshot writes the JVM's state as an ELF core that [OpenFile] can read anywhere, with no JDK.
// It returns the number of bytes written.
func (j *JVM) Snapshot(ctx context.Context, w io.Writer) (int64, error) {
	return call(ctx, j, func() (int64, error) { return j.inner.Snapshot(ctx, w, nil) })
}
