// Package top follows a running JVM from one interval to the next: its threads, its collector and its limits. It never stops the JVM.
package top

import (
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Reading is one interval. Sizes and states are those at its end. In CPU, 100% is one core.
type Reading struct {
	Time       time.Time                `json:"time"`
	Seconds    float64                  `json:"seconds"`
	CPUPercent float64                  `json:"cpu_percent"`
	CPUByKind  map[cputime.Kind]float64 `json:"cpu_percent_by_kind"`
	EndedCPU   float64                  `json:"cpu_percent_of_ended"`
	AllocRate  target.Size              `json:"alloc_bytes_per_s"`
	GC         Collector                `json:"gc"`
	Heap       Heap                     `json:"heap"`
	RSS        target.Size              `json:"rss_bytes"`
	Limit      target.Size              `json:"limit_bytes,omitzero"`
	Quota      Quota                    `json:"cpu_quota,omitzero"`
	Alerts     []Alert                  `json:"alerts"`
	Counts     Counts                   `json:"thread_counts"`
	Threads    []Thread                 `json:"threads"`
}

// Collector is what the garbage collector did.
type Collector struct {
	Name hotspot.Collector `json:"collector"`
	// Collections counts those that began. It is nil under a Shenandoah that keeps no count.
	Collections *uint64 `json:"collections,omitzero"`
	// PausedPercent is the share of the time for which it stopped the application.
	PausedPercent float64 `json:"paused_percent"`
	// Estimated is set where the JVM does not time its pauses, so that they were sampled.
	Estimated bool `json:"estimated,omitzero"`
}

// Heap includes garbage.
type Heap struct {
	Used      target.Size `json:"used"`
	Committed target.Size `json:"committed"`
	Max       target.Size `json:"max"`
	// OldPercent is how full the room for lasting objects is: the old generation, or else the heap without eden.
	OldPercent float64 `json:"old_percent"`
}

// Quota is the cgroup's limit on CPU.
type Quota struct {
	Cores float64 `json:"cores"`
	// ThrottledPercent is the share of the scheduler's periods in which it was used up.
	ThrottledPercent float64 `json:"throttled_percent"`
}

// Counts has the Java threads by state, and all threads by kind.
type Counts struct {
	All     int                  `json:"all"`
	ByKind  map[cputime.Kind]int `json:"by_kind"`
	ByState map[string]int       `json:"by_state"`
}

// Thread is a thread of the kernel, or the sum of a pool.
type Thread struct {
	Name       string       `json:"name"`
	NativeID   int          `json:"native_id"`
	Kind       cputime.Kind `json:"kind"`
	CPUPercent float64      `json:"cpu_percent"`
	AllocRate  target.Size  `json:"alloc_bytes_per_s"`
	// State is a constant of java.lang.Thread.State. Only a Java thread has one.
	State string `json:"state"`
	// CPUSeconds is the time since the thread began.
	CPUSeconds float64 `json:"cpu_seconds"`
	// Members is the size of a pool, and else 0. A pool has the NativeID and the State of its first member.
	Members int `json:"members,omitzero"`
}

// Alert is something that explains more than any thread does.
type Alert string

// The alerts, in the order in which they are given.
const (
	Suspended     Alert = "suspended"
	Frozen        Alert = "frozen"
	CollectorBusy Alert = "collector_busy"
	HeapFull      Alert = "heap_full"
	Throttled     Alert = "throttled"
	ThreadsEnded  Alert = "threads_ended"
)

// most is in percent.
const most = 50

// alerts is given whether collections have failed to make room, and the alerts for what keeps the JVM from running.
func (r Reading) alerts(full bool, halts []Alert) []Alert {
	// A collector that tidies up in an idle JVM has all of very little.
	const noticeable, oftenThrottled = 20, 10
	collecting, enough := r.CPUByKind[cputime.GC], float64(noticeable)
	if r.Quota.Cores != 0 {
		enough *= min(r.Quota.Cores, 1)
	}
	// A pause that was under way lasts as long as the halt, through no fault of the collector.
	alerts := halts
	if len(halts) == 0 && (r.GC.PausedPercent >= most || collecting >= enough && collecting >= r.CPUPercent*most/100) {
		alerts = append(alerts, CollectorBusy)
	}
	if full {
		alerts = append(alerts, HeapFull)
	}
	if r.Quota.ThrottledPercent >= oftenThrottled {
		alerts = append(alerts, Throttled)
	}
	if r.EndedCPU >= enough/2 && r.EndedCPU >= r.CPUPercent/4 {
		alerts = append(alerts, ThreadsEnded)
	}
	return alerts
}
