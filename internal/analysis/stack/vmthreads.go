package stack

import (
	"cmp"
	"path"
	"slices"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/jvm/native"
	"github.com/jsa-tools/jsa/target"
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
	crashed bool
	unwound []native.Frame
}

// identifyVMThreads runs after the release. It gives the JVM's own threads their names, and puts them
// between the VM thread and the periodic one, which analysers take for the last of a dump.
func (d *Dump) identifyVMThreads(v *attach.View, live bool) {
	stackPointers := make([]target.Address, len(d.VMThreads))
	for i, t := range d.VMThreads {
		stackPointers[i], t.crashed = t.sp, d.Crash != nil && d.Crash.NativeID == t.NativeID
	}
	vm := v.VM
	if !live {
		mappings, _ := vm.Target.Mappings()
		vm = vm.On(withoutFiles{vm.Target, mappings})
	}
	own, err := vm.OwnThreads(stackPointers)
	if err != nil {
		v.Warn("the JVM's own threads cannot be told from those of libraries: " + err.Error())
	}
	for i, o := range own {
		// A core that was taken from outside a container has other ids than the JVM.
		if o.ID != 0 {
			t := d.VMThreads[i]
			t.Record, t.Name, t.Status, t.NativeID = o.Address, o.Name, o.Status, o.ID
		}
	}
	rank := map[string]int{hotspot.VMThreadName: -1, hotspot.WatcherThreadName: 1}
	slices.SortFunc(d.VMThreads, func(a, b *VMThread) int {
		return cmp.Or(cmp.Compare(rank[a.Name], rank[b.Name]), cmp.Compare(a.NativeID, b.NativeID))
	})
}

// withoutFiles keeps a search through words of unknown meaning from opening the files that a core leaves out.
type withoutFiles struct {
	target.Target
	mappings []target.Mapping
}

func (w withoutFiles) Read(p []byte, a target.Address) error {
	for _, at := range []target.Address{a, a.Add(target.Size(len(p))) - 1} {
		if i, found := slices.BinarySearchFunc(w.mappings, at, target.Mapping.Compare); found && path.IsAbs(w.mappings[i].Path) {
			return target.Errorf(target.ErrUnreadable, "%v lies in a file", at)
		}
	}
	return w.Target.Read(p, a)
}

// View implements target.Viewer, so that no cache reads ahead.
func (withoutFiles) View(target.Range) []byte { return nil }

// nameVMThreads names those for which the JVM has no name. A library's threads are kept only with native frames.
func (q Query) nameVMThreads(jvm *attach.Session, d *Dump) {
	for _, t := range d.VMThreads {
		frames := interleave(q.native.libraries, t.unwound, nil, 0)
		if t.Name == "" {
			t.Name = cmp.Or(kernelName(jvm, t.NativeID), entryOf(frames), "native thread")
		}
		if t.crashed {
			d.Crash.Thread, d.Crash.NativeID = t.Name, t.NativeID
		}
		if q.Mixed {
			t.Frames = frames
		}
	}
	d.VMThreads = slices.DeleteFunc(d.VMThreads, func(t *VMThread) bool { return t.Record == 0 && !q.Mixed })
}

// kernelName is empty for a file, and for a thread that has kept its process's name, as all do on JDK 8.
// The kernel may have cut a name of its greatest length.
func kernelName(jvm *attach.Session, id int) string {
	const kernelLimit, logWriter = 15, "AsyncLog Thread"
	name := jvm.KernelName(id)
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
