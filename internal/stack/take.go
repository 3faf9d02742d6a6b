package stack

import (
	"context"
	"errors"
	"strings"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/hotspot"
	"github.com/jsa-tools/jsa/internal/target"
)

// Query says what a dump is to hold beside the platform threads.
type Query struct {
	// Virtual adds all virtual threads, and Locks the synchronizers that each thread owns.
	Virtual, Locks bool
	// Group folds the threads that have the same stack.
	Group bool
	// Mixed adds native frames, and the threads that have no others.
	Mixed bool

	native nativeQuery

	// safepointState is the address of the JVM's variable, or 0.
	safepointState target.Address
}

// Take stops the JVM and dumps its threads.
func Take(ctx context.Context, jvm *attach.JVM, q Query) (dump Dump, err error) {
	if jvm.Version().Feature < 8 {
		return Dump{}, errors.New("reading stacks needs JDK 8 or later")
	}
	var jni *JNIReferences
	title, err := attach.Peek(jvm, func(v *attach.View) (string, error) {
		q.safepointState = findSafepointState(v.VM)
		// Analysers take the line with these counts for the end of a dump. It is not worth a longer pause.
		if strong, weak, err := v.VM.JNIReferences(); err == nil {
			jni = &JNIReferences{strong, weak}
		}
		return titleOf(v.VM), q.prepareNative(jvm, v)
	})
	if err != nil {
		return Dump{}, err
	}
	if q.Locks {
		dump, err = q.takeWithLocks(ctx, jvm)
	} else {
		dump, err = attach.Hold(ctx, jvm, attach.Stacks, q.Read)
	}
	if err != nil {
		return Dump{}, err
	}
	if err := q.nameNative(jvm, &dump); err != nil {
		return Dump{}, err
	}
	dump.Time, dump.VM, dump.Release, dump.WithLocks = jvm.Time(), title, jvm.Version().Feature, q.Locks
	if dump.JNI = jni; jvm.IsLive() {
		dump.readUsage(jvm.PID())
	}
	if dump.Relate(); q.Group {
		dump.fold()
	}
	return dump, nil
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
