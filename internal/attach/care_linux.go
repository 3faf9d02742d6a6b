//go:build !filesonly

package attach

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/target"
)

// care tells the tracer what the JVM knows of its threads, so that no stop harms a system call.
type care struct {
	ptrace.Care
	jvm   *Session
	calls *hotspot.NativeCalls
}

var activities = [...]ptrace.Activity{
	hotspot.ForeignCall:  ptrace.Unknown,
	hotspot.PatientCall:  ptrace.Harmless,
	hotspot.StreamWrite:  ptrace.Resuming,
	hotspot.ChannelWrite: ptrace.Writing,
	hotspot.ChannelSend:  ptrace.Sending,
}

func (s *Session) newCare() *care {
	c := &care{jvm: s, calls: s.vm.NativeCalls()}
	c.Advice = func(mem target.Memory, id int) ptrace.Activity { return activities[c.calls.Now(mem, id)] }
	return c
}

// study runs before each stop. Of a thread that it misses, the tracer has only the kernel's word.
func (c *care) study() {
	_, threads, _ := c.jvm.view(c.jvm.process).VM.RunningThreads()
	c.calls.Follow(threads)
	var suspects []int
	for _, t := range threads {
		if t.State == hotspot.ThreadInNative && t.Anchor.SP != 0 {
			suspects = append(suspects, t.ID)
		}
	}
	c.Study(c.jvm.process, suspects)
}

// reportCuts warns whether or not the stop was of any use.
func (c *care) reportCuts() {
	for _, cut := range c.TakeCuts() {
		c.jvm.report.Warnings = append(c.jvm.report.Warnings, fmt.Sprintf(
			"the stop cut short a write of %s: it returned %d of %d bytes, and the rest is lost unless the program checks the count",
			c.jvm.nameThreads([]int{cut.Thread}), cut.Written, cut.Asked))
	}
}

// nameThreads is for a message, after the release.
func (s *Session) nameThreads(ids []int) string {
	const most = 3
	vm, threads, _ := s.view(s.process).VM.RunningThreads()
	var names []string
	for _, id := range ids[:min(len(ids), most)] {
		label := fmt.Sprintf("thread %d", id)
		for _, t := range threads {
			if t.ID != id {
				continue
			}
			if name, err := ThreadName(vm, t); err == nil {
				label = fmt.Sprintf("thread %q (id %d)", name, id)
			}
		}
		names = append(names, label)
	}
	if len(ids) > most {
		names = append(names, fmt.Sprintf("%d more", len(ids)-most))
	}
	return strings.Join(names, ", ")
}

// ThreadName reads a thread's name from a JVM that may be running, so a collection can make it fail.
func ThreadName(vm *hotspot.VM, t hotspot.Thread) (string, error) {
	return gc.New(vm).Heap.InHandle(t.Object).ThreadName()
}
