//go:build !filesonly

package attach

import (
	"context"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
)

// Sampler looks at a running JVM one thread at a time. Threads go by hotspot.Thread's ID.
type Sampler struct {
	jvm     *Session
	care    *care
	threads *ptrace.Sampler
}

// Sampler fails with ErrNotLive unless the target is a process.
func (j *Session) Sampler() (*Sampler, error) {
	if j.process == nil {
		return nil, ErrNotLive
	}
	care := j.newCare()
	return &Sampler{j, care, j.process.Sampler(&care.Care)}, nil
}

// Status returns what the kernel says of a thread, without stopping it.
func (s *Sampler) Status(id int) (procfs.ProcessStatus, error) { return s.threads.Status(id) }

// KernelName returns the name that a thread has given itself, cut to 15 bytes. It is "" if the thread has its process's, and in a file.
func (j *Session) KernelName(id int) string {
	s, err := j.Sampler()
	if err != nil {
		return ""
	}
	return s.Name(id)
}

// Name is KernelName for many threads.
func (s *Sampler) Name(id int) string {
	thread, _ := s.Status(id)
	if process, _ := procfs.Status(s.jvm.PID()); thread.Name == process.Name {
		return ""
	}
	return thread.Name
}

// Each stops the threads one after another while visit copies from them, but for those that a stop could harm.
// MaxPause bounds each stop.
func (s *Sampler) Each(ctx context.Context, threads []hotspot.Thread, visit ptrace.Visit) error {
	defer s.care.reportCuts()
	s.care.calls.Follow(threads)
	ids := make([]int, len(threads))
	for i, t := range threads {
		ids[i] = t.ID
	}
	return s.threads.Each(ctx, s.jvm.options.MaxPause, ids, func(i int, sample ptrace.Sample) error {
		if sample.Stopped {
			s.jvm.report.Stops++
		}
		return visit(i, sample)
	})
}
