package stack

import (
	"cmp"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/native"
	"github.com/jsa-tools/jsa/internal/target"
)

// VMThread is a thread that Java does not know: one of the JVM's own, or of a native library.
type VMThread struct {
	Name     string   `json:"name"`
	NativeID int      `json:"native_id"`
	Frames   []*Frame `json:"frames"`
	// Record is the JVM's Thread, or 0 for a library's thread. Status is as a Java thread's.
	Record target.Address `json:"-"`
	Status string         `json:"-"`

	sp      target.Address
	unwound []native.Frame
}

// identifyVMThreads runs after the release. It gives the JVM's own threads their names, and puts them
// between the VM thread and the periodic one, which analysers take for the last of a dump.
func (d *Dump) identifyVMThreads(v *attach.View) {
	stackPointers := make([]target.Address, len(d.VMThreads))
	for i, t := range d.VMThreads {
		stackPointers[i] = t.sp
	}
	own, err := v.VM.OwnThreads(stackPointers)
	if err != nil {
		v.Warn("the JVM's own threads cannot be told from those of libraries: " + err.Error())
	}
	for i, o := range own {
		d.VMThreads[i].Record, d.VMThreads[i].Name, d.VMThreads[i].Status = o.Address, o.Name, o.Status
	}
	rank := map[string]int{hotspot.VMThreadName: -1, hotspot.WatcherThreadName: 1}
	slices.SortStableFunc(d.VMThreads, func(a, b *VMThread) int { return cmp.Compare(rank[a.Name], rank[b.Name]) })
}

// nameVMThreads names those for which the JVM has no name. A library's threads are kept only with native frames.
func (q Query) nameVMThreads(jvm *attach.JVM, d *Dump) {
	for _, t := range d.VMThreads {
		frames := interleave(q.native.libraries, t.unwound, nil, 0)
		if t.Name == "" {
			t.Name = cmp.Or(kernelName(jvm, t.NativeID), entryOf(frames), "native thread")
		}
		if d.Crash != nil && d.Crash.NativeID == t.NativeID {
			d.Crash.Thread = t.Name
		}
		if q.Mixed {
			t.Frames = frames
		}
	}
	d.VMThreads = slices.DeleteFunc(d.VMThreads, func(t *VMThread) bool { return t.Record == 0 && !q.Mixed })
}

// kernelName is empty for a file, and for a thread that has kept its process's name, as all do on JDK 8.
// The kernel may have cut a name of its greatest length.
func kernelName(jvm *attach.JVM, id int) string {
	sampler, err := jvm.Sampler()
	if err != nil {
		return ""
	}
	const kernelLimit, logWriter = 15, "AsyncLog Thread"
	name := sampler.Name(id)
	if len(name) == kernelLimit && name != logWriter {
		name += "…"
	}
	return name
}

// starters are the functions of libc and the JVM through which every thread of its kind begins.
var starters = []string{
	"", "_start", "main", "__libc_start_main", "__libc_start_call_main", "clone", "clone3", "__clone", "__clone3", "thread_start", "start_thread",
	"java_start", "thread_native_entry", "Thread::call_run", "ConcurrentGCThread::run",
}

func entryOf(frames []*Frame) string {
	for _, f := range slices.Backward(frames) {
		if !slices.Contains(starters, f.Method) {
			return f.Method
		}
	}
	return ""
}
