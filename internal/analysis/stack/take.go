package stack

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/capture"
	"github.com/jsa-tools/jsa/target"
)

// Query says what a dump is to hold beside the platform threads.
type Query struct {
	// Virtual adds all virtual threads, and Locks the synchronizers that each thread owns.
	Virtual, Locks bool
	// Group folds the threads that have the same stack, and finds who waits for whom.
	Group bool
	// Mixed adds native frames, and the threads of native libraries.
	Mixed bool
	// Locals adds those of each frame, as far as Show says.
	Locals bool
	Show   inspect.Limits
	// Thread picks threads by their Label.
	Thread readout.Pattern

	native nativeQuery

	// safepointState is the address of the JVM's variable, or 0.
	safepointState target.Address
	// running is the JVM while it is not stopped.
	running target.Memory
	// rehearsal ends the walk of a deep stack early.
	rehearsal bool
}

// Take stops the JVM and dumps its threads.
func Take(ctx context.Context, jvm *attach.Session, q Query) (dump Dump, err error) {
	if jvm.IsDump() {
		dump, err = attach.HoldHeap(ctx, jvm, attach.Stacks, func(v *attach.HeapView) (Dump, error) { return q.readRecorded(v, jvm.DumpGaps()) })
		if dump.Time = jvm.Time(); err != nil {
			return Dump{}, err
		}
		return q.arrange(dump)
	}
	if jvm.Release() < 8 {
		return Dump{}, errors.New("reading stacks needs JDK 8 or later")
	}
	var jni *JNIReferences
	title, err := attach.Peek(jvm, func(v *attach.View) (string, error) {
		q.safepointState, q.running = findSafepointState(v.VM), v.VM.Target
		// Analysers take the line with these counts for the end of a dump. It is not worth a longer pause.
		if strong, weak, err := v.VM.JNIReferences(); err == nil {
			jni = &JNIReferences{strong, weak}
		}
		return titleOf(v.VM), q.prepareNative(jvm, v)
	})
	if err != nil {
		return Dump{}, err
	}
	if jvm.Suspended() {
		jvm.Warn(fmt.Sprintf("a signal has suspended the JVM, so none of its threads runs: `kill -CONT %d` resumes it", jvm.PID()))
	}
	if jvm.Frozen() {
		jvm.Warn("its cgroup has frozen the JVM, so none of its threads runs: `docker unpause` or `systemctl thaw` resumes it")
	}
	virtual := CountVirtual(jvm)
	if dump, err = q.stopAndRead(ctx, jvm, virtual.Count); err != nil {
		return Dump{}, err
	}
	_, _ = attach.Peek(jvm, func(v *attach.View) (none struct{}, err error) {
		if dump.identifyVMThreads(v, jvm.IsLive()); !q.Virtual && virtual != (VirtualCount{}) {
			dump.Virtual = virtual
			v.Note(fmt.Sprintf("the JVM has %v, left out unless mounted: %v", virtual, remedy.ListVirtual))
		}
		return none, nil
	})
	q.nameVMThreads(jvm, &dump)
	q.nameNative(jvm, &dump)
	dump.Time, dump.VM, dump.Release, dump.WithLocks = jvm.Time(), title, jvm.Release(), q.Locks
	if dump.JNI = jni; jvm.IsLive() {
		dump.readUsage(jvm.PID())
	}
	dump.Relate()
	return q.arrange(dump)
}

// arrange narrows and folds a dump whose threads have been related.
func (q Query) arrange(dump Dump) (Dump, error) {
	if err := dump.narrow(q.Thread); err != nil {
		return Dump{}, err
	}
	if q.Group {
		dump.Fold()
	}
	return dump, nil
}

// stopAndRead decodes the threads in the stop, unless a copy makes the pause shorter and there is room for it.
func (q Query) stopAndRead(ctx context.Context, jvm *attach.Session, virtual int) (Dump, error) {
	if !q.Virtual {
		virtual = 0
	}
	if q.Locks && !jvm.Walkable() {
		used, _ := attach.Peek(jvm, func(v *attach.View) ([]target.Range, error) { return v.GC.Used() })
		return q.traceLocks(ctx, jvm, workload{virtual: virtual, heap: target.TotalSize(used)})
	}
	defer jvm.ShareLimit()()
	mayCopy := jvm.IsLive()
	check := func(v *attach.View) error { return q.weigh(v, virtual, mayCopy) }
	inStop := func() (Dump, error) {
		if q.Locks {
			return q.walkLocks(ctx, jvm, check)
		}
		return attach.Hold(ctx, jvm, attach.Stacks, func(v *attach.View) (Dump, error) {
			if err := check(v); err != nil {
				return Dump{}, err
			}
			return q.Read(v)
		})
	}
	dump, err := inStop()
	w, betterCopied := errors.AsType[workload](err)
	switch {
	case !betterCopied:
		return dump, err
	case q.Locks:
		dump, err = q.traceLocks(ctx, jvm, w)
	default:
		dump, err = q.readCopy(ctx, jvm, w)
	}
	if !errors.Is(err, capture.ErrNoRoom) && !errors.Is(err, errNoCopy) {
		return dump, err
	}
	mayCopy = false
	return inStop()
}

// titleOf names the JVM as the first line of its own thread dump does.
func titleOf(vm *hotspot.VM) string {
	name, _, _ := strings.Cut(vm.Version.Build, " (")
	mode := "mixed mode"
	if !vm.BoolFlag("UseCompiler") {
		mode = "interpreted mode"
	} else if !vm.BoolFlag("UseInterpreter") {
		mode = "compiled mode"
	}
	if archive, _ := vm.Archive(); archive.Size() > 0 || vm.BoolFlag("UseSharedSpaces") {
		mode += ", sharing"
	}
	return name + " (" + vm.Version.Release + " " + mode + ")"
}
