package top

import (
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// idleRereads is after how many readings the state of a thread that has not run is read again: a notify makes it BLOCKED in its sleep.
const idleRereads = 16

// threadWatch adds allocation and state to the meter's threads. It reads little of those that have not run, which are most.
type threadWatch struct {
	allocations hotspot.Allocations
	known       map[int]javaThread
	reads       int
}

type javaThread struct {
	record    target.Address
	allocated target.Size
	state     string
	// counted is set once allocated is a true starting point, and fresh while it and state are of the thread's last run.
	counted, fresh bool
}

func watchThreads(vm *hotspot.VM) (*threadWatch, error) {
	allocations, err := vm.Allocations()
	return &threadWatch{allocations: allocations}, err
}

func (w *threadWatch) read(in cputime.Interval) []Thread {
	threads, known := make([]Thread, len(in.Threads)), make(map[int]javaThread, len(w.known))
	objects := gc.New(in.VM).Heap
	for i, t := range in.Threads {
		threads[i] = Thread{
			Name: t.Name, NativeID: t.NativeID, Kind: t.Kind,
			CPUPercent: percent(t.CPU, in.Elapsed), CPUSeconds: t.Lifetime.Round(time.Microsecond).Seconds(),
		}
		if t.Java == nil {
			known[t.NativeID] = javaThread{}
			continue
		}
		j, seen := w.known[t.NativeID]
		if j.record != t.Java.Address {
			// The count of a thread that has just begun, or just attached, belongs to this interval as a whole.
			j = javaThread{record: t.Java.Address, counted: seen || w.reads > 0 && t.CPU == t.Lifetime}
		}
		if t.CPU > 0 || !j.fresh || (t.NativeID+w.reads)%idleRereads == 0 {
			allocated, err := w.allocations.Of(*t.Java)
			if j.fresh = err == nil; j.fresh {
				if j.counted && allocated > j.allocated {
					threads[i].AllocRate = target.Size(float64(allocated-j.allocated) / in.Elapsed.Seconds())
				}
				j.allocated, j.counted = allocated, true
			}
			if state, err := stack.StateOf(objects.InHandle(t.Java.Object)); err == nil {
				j.state = state
			} else {
				j.fresh = false
			}
		}
		if known[t.NativeID] = j; t.Kind == cputime.Java {
			threads[i].State = j.state
		}
	}
	w.known = known
	w.reads++
	return threads
}
