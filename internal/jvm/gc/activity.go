package gc

import (
	"fmt"
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// PauseKind names the pauses that the JVM counts together.
type PauseKind string

const (
	// Young includes G1's mixed pauses.
	Young PauseKind = "young"
	// Full pauses collect the whole heap while the application stands still.
	Full PauseKind = "full"
	// Concurrent pauses are the short ones within a concurrent cycle.
	Concurrent PauseKind = "concurrent"
	// Old is both Full and Concurrent, which CMS counts as one up to JDK 10.
	Old PauseKind = "old"
	// Minor pauses are those within generational ZGC's minor cycles.
	Minor PauseKind = "minor"
	// Major pauses are those within its major cycles.
	Major PauseKind = "major"
	// All is every pause of Shenandoah, which does not count them apart.
	All PauseKind = "all"
)

// Pauses sums up the pauses of one kind. One that is in progress is in Count, and not yet in Time.
type Pauses struct {
	Kind  PauseKind
	Count int64
	Time  time.Duration
}

// Activity is what the collector has done since the JVM started.
type Activity struct {
	// Collections is the heap's own count of those that have begun, which needs no performance counters. Shenandoah may leave it at 0.
	Collections uint64
	// Pauses is empty if the JVM does not time them, and Untimed then says why. Epsilon has neither.
	Pauses  []Pauses
	Untimed string
	// Pausing is set while a collection has stopped the world. Current and Since are set too where the JVM tells.
	Pausing bool
	Current PauseKind
	// Since is by the clock of the JVM's machine, and can be early by the first milliseconds of its start.
	Since time.Time
	// entry is Since as the JVM has it, counted from its start.
	entry time.Duration
}

// Lasted is how long the pause in progress has taken up to now, or 0 if that is not known.
func (a Activity) Lasted(now time.Time) time.Duration {
	if a.Since.IsZero() {
		return 0
	}
	return max(0, now.Sub(a.Since))
}

// Paused is the time of all pauses up to now, with the one in progress.
func (a Activity) Paused(now time.Time) (total time.Duration) {
	for _, p := range a.Pauses {
		total += p.Time
	}
	return total + a.Lasted(now)
}

// ReadActivity needs no stop, and reads a few pages. A VM caches them, so each reading takes a new one.
func ReadActivity(vm *hotspot.VM) (a Activity, err error) {
	if a.Collections, err = Collections(vm, vm); err != nil {
		return a, err
	}
	if a.Pausing, err = Pausing(vm, vm); err != nil || vm.Collector == hotspot.Epsilon {
		return a, err
	}
	read := a.readCounters
	if vm.Collector == hotspot.Shenandoah {
		read = a.readManager
	}
	if err := read(vm); err != nil {
		a.Untimed = err.Error()
	}
	if a.Current == "" {
		return a, nil
	}
	if started, err := vm.StartTime(); err == nil {
		a.Since = started.Add(a.entry)
	}
	return a, nil
}

// countedKinds gives the meaning of sun.gc.collector.0, 1 and 2.
func countedKinds(vm *hotspot.VM, hasThird bool) []PauseKind {
	switch {
	case vm.Collector == hotspot.GenerationalZGC:
		return []PauseKind{Minor, Full, Major}
	case vm.Collector == hotspot.CMS && !hasThird:
		return []PauseKind{Young, Old}
	}
	return []PauseKind{Young, Full, Concurrent}
}

func (a *Activity) readCounters(vm *hotspot.VM) error {
	counters, err := vm.Counters()
	if err != nil {
		return err
	}
	numbers := make(map[string]int64, len(counters))
	for _, c := range counters {
		numbers[c.Name] = c.Number
	}
	frequency := numbers["sun.os.hrt.frequency"]
	duration := func(ticks int64) time.Duration {
		return time.Duration(float64(ticks) / float64(frequency) * float64(time.Second))
	}
	_, hasThird := numbers["sun.gc.collector.2.time"]
	for i, kind := range countedKinds(vm, hasThird) {
		prefix := fmt.Sprintf("sun.gc.collector.%d.", i)
		ticks, kept := numbers[prefix+"time"]
		if !kept || frequency <= 0 {
			continue
		}
		a.Pauses = append(a.Pauses, Pauses{kind, numbers[prefix+"invocations"], duration(ticks)})
		if entry := numbers[prefix+"lastEntryTime"]; entry > numbers[prefix+"lastExitTime"] {
			a.Pausing, a.Current, a.entry = true, kind, duration(entry)
		}
	}
	if len(a.Pauses) == 0 {
		return target.Errorf(target.ErrUnsupported, "this JVM has no performance counters for its collector")
	}
	return nil
}
