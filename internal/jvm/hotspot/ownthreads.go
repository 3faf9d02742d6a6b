package hotspot

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/target"
	"github.com/jsa-tools/jsa/vmstructs"
)

// The names of two threads that every JVM has.
const (
	VMThreadName      = "VM Thread"
	WatcherThreadName = "VM Periodic Task Thread"
)

// OwnThread is one of the JVM's threads that run no Java code, such as the collector's.
type OwnThread struct {
	Thread
	// Name is empty for the few that keep none in memory. Status is as in Activity.
	Name, Status string
}

type ownThreadEntries struct {
	Name vmstructs.Field `vm:"NamedThread::_name" kind:"pointer"`
}

// OwnThreads finds, for the stack pointer of each thread that is no JavaThread, the JVM's record of it. The list
// of those is not exported. But a thread's stack and thread-local data point to its record, which in turn gives the
// stack's bounds. The Address is 0 for a thread that is not the JVM's. The records do not change, so the JVM may run.
func (vm *VM) OwnThreads(stackPointers []target.Address) ([]OwnThread, error) {
	r := vm.Reader()
	named, e := bind[ownThreadEntries](vm, r), vm.thread(r)
	if r.Err() != nil {
		return nil, r.Err()
	}
	threads, stacks := make([]OwnThread, len(stackPointers)), map[target.Address]target.Range{}
	var unnamed []*OwnThread
	for i, sp := range stackPointers {
		t := &threads[i]
		if t.Address = vm.recordOfStack(e, sp, stacks); t.Address == 0 {
			continue
		}
		activity, _ := vm.Activity(t.Thread)
		if t.ID, t.Status, t.Name = activity.ID, activity.Status, vm.ownName(named, t.Address); t.Name == "" {
			unnamed = append(unnamed, t)
		}
	}
	// The others without a name, the log's writer and the flight recorder's sampler, do not note that they wait.
	if len(unnamed) > 1 {
		unnamed = slices.DeleteFunc(unnamed, func(t *OwnThread) bool { return t.Status != StatusOnCondition })
	}
	if len(unnamed) == 1 {
		unnamed[0].Name = WatcherThreadName
	}
	return threads, nil
}

// FindOwnThreads is OwnThreads for a JVM that runs, whose stack pointers cannot be had. It tries the top of each mapping
// that looks like such a stack: of their size, above a guard, and not that of a JavaThread.
func (vm *VM) FindOwnThreads(java []Thread) ([]OwnThread, error) {
	// The C library keeps a thread's own variables within belowTop of the top, and may take the guard from the stack's size.
	const belowTop, largestGuard = 16 << 10, 64 << 10
	mappings, err := vm.Target.Mappings()
	if err != nil {
		return nil, err
	}
	taken := make([]target.Range, len(java))
	for i, t := range java {
		taken[i] = t.Stack
	}
	slices.SortFunc(taken, func(a, b target.Range) int { return cmp.Compare(a.Start, b.Start) })
	size := target.Size(vm.UintFlag("VMThreadStackSize")) << 10
	var tops []target.Address
	for i := 1; i < len(mappings); i++ {
		guard, m := mappings[i-1], mappings[i]
		_, isJava := slices.BinarySearchFunc(taken, m.Start, target.Range.Compare)
		if !isJava && m.Writable && !guard.Readable && guard.End == m.Start && guard.Size() <= largestGuard && m.Size()+largestGuard >= size {
			// The kernel may have joined the stack with the mapping above it.
			tops = append(tops, m.Start.Add(min(m.Size(), cmp.Or(size, m.Size())))-belowTop)
		}
	}
	threads, err := vm.OwnThreads(tops)
	return slices.DeleteFunc(threads, func(t OwnThread) bool { return t.Address == 0 }), err
}

// recordOfStack remembers in stacks what each word that it has tried would have for a stack, if it were a record.
func (vm *VM) recordOfStack(e *threadEntries, sp target.Address, stacks map[target.Address]target.Range) target.Address {
	const maxWords, maxStack = 1 << 13, 1 << 30
	words := vm.Reader()
	for i := 0; i < maxWords && words.Err() == nil; i++ {
		at := words.PointerAt(wordAt(sp&^7, i))
		if !isHeapBlock(uint64(at), Thread{}) {
			continue
		}
		stack, tried := stacks[at]
		if !tried {
			r := vm.Reader()
			base, size := r.Pointer(at, e.StackBase), r.Pointer(at, e.StackSize)
			if size < maxStack && r.IntAt(e.ID.In(r.Pointer(at, e.OSThread)), 4) > 0 {
				stack = target.Range{Start: base - size, End: base}
			}
			stacks[at] = stack
		}
		// A record is never on its own stack, where words that look like bounds are common.
		if stack.Contains(sp) && !stack.Contains(at) && stack.Start%minPageSize == 0 && stack.End%minPageSize == 0 {
			return at
		}
	}
	return 0
}

const minPageSize = 4096

// ownName is empty unless the record is a NamedThread's. Any other ends before the name.
func (vm *VM) ownName(e ownThreadEntries, record target.Address) string {
	const minLength, maxLength = 4, 64
	r := vm.Reader()
	name := r.CString(r.Pointer(record, e.Name))
	if len(name) < minLength || len(name) >= maxLength || strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c > '~' }) {
		return ""
	}
	return name
}

// ServiceThreads returns the test for those among the JavaThreads that the JVM has made for its own work, such as the
// compilers'. Each is of a subclass in C++, and so has another vtable than the oldest thread that waits in Java code.
func (vm *VM) ServiceThreads(all []Thread) (isService func(Thread) bool) {
	vtable := func(t Thread) target.Address { return vm.Reader().PointerAt(t.Address) }
	oldestFirst := slices.All(all)
	if vm.thread(vm.Reader()).First.Exists() {
		oldestFirst = slices.Backward(all)
	}
	var ordinary target.Address
	for _, t := range oldestFirst {
		if t.Anchor.SP != 0 {
			ordinary = vtable(t)
			break
		}
	}
	return func(t Thread) bool { return ordinary != 0 && vtable(t) != ordinary }
}
