//go:build !filesonly

package attach

import (
	"context"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
)

// Sampler looks at single threads of a running JVM. Threads go by hotspot.Thread's ID.
type Sampler struct {
	jvm     *Session
	care    *care
	threads *ptrace.Sampler
}

// Sampler fails with ErrNotLive unless the target is a process.
func (s *Session) Sampler() (*Sampler, error) {
	if s.process == nil {
		return nil, ErrNotLive
	}
	care := s.newCare()
	return &Sampler{s, care, s.process.Sampler(&care.Care)}, nil
}

// Status returns what the kernel says of a thread, without stopping it.
func (sampler *Sampler) Status(id int) (procfs.ProcessStatus, error) {
	return sampler.threads.Status(id)
}

// Task returns the id that a thread has for the caller, or 0 if it is gone.
func (sampler *Sampler) Task(id int) procfs.PID { return sampler.threads.Task(id) }

// KernelName returns the name that a thread has given itself, cut to 15 bytes. It is "" if the thread has its process's, and in a file.
func (s *Session) KernelName(id int) string {
	sampler, err := s.Sampler()
	if err != nil {
		return ""
	}
	return sampler.Name(id)
}

// Name is KernelName for many threads.
func (sampler *Sampler) Name(id int) string {
	thread, _ := sampler.Status(id)
	if process, _ := procfs.Status(sampler.jvm.PID()); thread.Name == process.Name {
		return ""
	}
	return thread.Name
}

// Each stops each thread while visit copies from it, but for those that a stop could harm.
// MaxPause bounds each stop.
func (sampler *Sampler) Each(ctx context.Context, threads []hotspot.Thread, visit ptrace.Visit) error {
	defer sampler.care.reportCuts()
	sampler.care.calls.Follow(threads)
	ids := make([]int, len(threads))
	for i, t := range threads {
		ids[i] = t.ID
	}
	return sampler.threads.Each(ctx, sampler.jvm.options.MaxPause, ids, func(i int, sample ptrace.Sample) error {
		if sample.Stopped {
			sampler.jvm.report.Stops++
		}
		return visit(i, sample)
	})
}
