package top

import (
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// collectorWatch glances at the collector between readings, to see the heap when it is emptiest, and the pauses that the JVM does not time.
type collectorWatch struct {
	vm *hotspot.VM

	// seen is the latest glance, and changed the two between which the collector last began or ended something.
	seen    glance
	changed [2]time.Time
	// glances and inPause count within the interval.
	glances, inPause int

	// activity and heap are of the latest look. One costs more than a glance: G1 has thousands of regions.
	lookedAt time.Time
	activity gc.Activity
	heap     Heap
	fullness fullness

	// These are of the last reading.
	readAt      time.Time
	paused      time.Duration
	collections uint64
}

type glance struct {
	at          time.Time
	pausing     bool
	collections uint64
}

func watchCollector(vm *hotspot.VM) (*collectorWatch, error) {
	w := &collectorWatch{vm: vm}
	return w, w.glance()
}

// period is the usual time between glances.
func (w *collectorWatch) period() time.Duration {
	if w.activity.Untimed != "" {
		return 10 * time.Millisecond
	}
	return 100 * time.Millisecond
}

func (w *collectorWatch) glance() (err error) {
	const betweenLooks = 50 * time.Millisecond
	now := glance{at: time.Now()}
	if now.pausing, err = gc.Pausing(w.vm, w.vm.Target); err != nil {
		return err
	}
	if now.collections, err = gc.Collections(w.vm, w.vm.Target); err != nil {
		return err
	}
	if now.pausing != w.seen.pausing || now.collections != w.seen.collections {
		w.changed = [2]time.Time{w.seen.at, now.at}
	}
	if w.seen, w.glances = now, w.glances+1; now.pausing {
		w.inPause++
	}
	// A concurrent collector makes room with no pause.
	if now.at.Sub(w.lookedAt) >= betweenLooks && (w.changed[1].After(w.lookedAt) || w.fullness.high) {
		return w.look()
	}
	return nil
}

func (w *collectorWatch) look() (err error) {
	vm := w.vm.On(w.vm.Target)
	// The count comes first, so that the sizes are never older than a collection that it shows to be over.
	if w.activity, err = gc.ReadActivity(vm); err != nil {
		return err
	}
	w.lookedAt = time.Now()
	spaces, err := gc.New(vm).Usage()
	if heap.IsBadData(err) && w.heap.Max != 0 {
		// The heap was changing its size. The last figures stand until the next look.
		return nil
	} else if err != nil {
		return err
	}
	w.heap = heapOf(spaces, target.Size(vm.UintFlag("MaxHeapSize")))
	w.fullness.note(w.heap.OldPercent, oldCollections(w.vm.Collector, w.activity, w.lookedAt))
	return nil
}

func (w *collectorWatch) read() (Collector, Heap, error) {
	if err := w.look(); err != nil {
		return Collector{}, Heap{}, err
	}
	a, now := w.activity, w.lookedAt
	// The start of a pause in progress is by the wall clock, which may have been set since the JVM started.
	if earliest, latest := w.changed[0], w.changed[1]; !a.Since.IsZero() {
		if !w.seen.pausing || w.seen.collections != a.Collections {
			earliest, latest = w.seen.at, now
		}
		if a.Since.Before(earliest) {
			a.Since = earliest
		} else if a.Since.After(latest) {
			a.Since = latest
		}
	}
	paused := a.Paused(now)
	c := Collector{Name: w.vm.Collector, Estimated: a.Untimed != ""}
	if isCounted(c.Name, a) {
		c.Collections = new(a.Collections - min(w.collections, a.Collections))
	}
	if c.PausedPercent = min(max(percent(paused-w.paused, now.Sub(w.readAt)), 0), 100); c.Estimated {
		c.PausedPercent = percent(w.inPause, w.glances)
	}
	w.readAt, w.paused, w.collections, w.glances, w.inPause = now, paused, a.Collections, 0, 0
	return c, w.heap, nil
}

// isFull needs more proof where young collections cannot be told from those that would have made room.
func (w *collectorWatch) isFull(c Collector) bool {
	return w.fullness.full && (!c.Estimated || !leavesOldAlone(c.Name) || c.PausedPercent >= most)
}
