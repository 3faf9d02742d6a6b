package hotspot

import "github.com/jsa-tools/jsa/vmstructs"

// ThreadState is HotSpot's JavaThreadState, in numbers that are jsa's own: JDK 28 changed HotSpot's.
// The number after each named one means "leaving that state".
type ThreadState int

// ThreadUnknown stands for a value that the JVM exports under no name that jsa knows.
const (
	ThreadUnknown       ThreadState = -1
	ThreadUninitialized ThreadState = 0
	ThreadNew           ThreadState = 2
	ThreadInNative      ThreadState = 4
	ThreadInVM          ThreadState = 6
	ThreadInJava        ThreadState = 8
	ThreadBlocked       ThreadState = 10
)

type threadStateEntries struct {
	Uninitialized vmstructs.Constant `vm:"_thread_uninitialized"`
	New           vmstructs.Constant `vm:"_thread_new"`
	InNative      vmstructs.Constant `vm:"_thread_in_native"`
	InVM          vmstructs.Constant `vm:"_thread_in_vm"`
	InJava        vmstructs.Constant `vm:"_thread_in_Java"`
	Blocked       vmstructs.Constant `vm:"_thread_blocked"`
	// JDK 28 has no states in between.
	LeavingNew     vmstructs.Constant `vm:"_thread_new_trans,optional"`
	LeavingNative  vmstructs.Constant `vm:"_thread_in_native_trans,optional"`
	LeavingVM      vmstructs.Constant `vm:"_thread_in_vm_trans,optional"`
	LeavingJava    vmstructs.Constant `vm:"_thread_in_Java_trans,optional"`
	LeavingBlocked vmstructs.Constant `vm:"_thread_blocked_trans,optional"`
}

func (e *threadStateEntries) decode(value int64) ThreadState {
	for state, c := range [...]vmstructs.Constant{
		ThreadUninitialized: e.Uninitialized,
		ThreadNew:           e.New,
		ThreadNew + 1:       e.LeavingNew,
		ThreadInNative:      e.InNative,
		ThreadInNative + 1:  e.LeavingNative,
		ThreadInVM:          e.InVM,
		ThreadInVM + 1:      e.LeavingVM,
		ThreadInJava:        e.InJava,
		ThreadInJava + 1:    e.LeavingJava,
		ThreadBlocked:       e.Blocked,
		ThreadBlocked + 1:   e.LeavingBlocked,
	} {
		if c.Exists() && c.Value == value {
			return ThreadState(state)
		}
	}
	return ThreadUnknown
}
