package trace

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/procfs"
)

// Ready says that the probes are live.
type Ready struct {
	PID       procfs.PID
	Time      time.Time
	Sources   []Source
	Mechanism uprobe.Mechanism
	Warnings  []string
}

// Field is a named value. Its key is in snake_case.
//
// A time.Duration is shown in milliseconds, and its key gains "_ms" in JSON, as that of an UnknownTime does.
// A target.Size is bytes, and nil is unknown.
// A []Frame is a list in JSON, and in text one indented line for each. All else is as encoding/json and fmt have it.
type Field struct {
	Key   string
	Value any
}

// UnknownTime stands for a duration that was not measured.
type UnknownTime struct{}

// Event is something that the JVM did.
type Event struct {
	Name string
	// Time counts from Ready.
	Time time.Duration
	// Thread is the kernel's id inside the JVM's pid namespace.
	Thread int
	Fields []Field
}

// Ending is what every summary says.
type Ending struct {
	Reason  string
	Elapsed time.Duration
	Lost    uint64
}

// Summary is what a kind has found in all.
type Summary struct {
	Fields []Field
	Tables []Table
}

// Table is a list of objects in JSON. Its rows have the same keys, and the most important come first.
type Table struct {
	Key  string
	Rows [][]Field
}

// timings sums up durations in bounded memory. Percentiles are never above the truth, and less than 1% below it.
type timings struct {
	Count      int64
	Total, Max time.Duration
	buckets    map[time.Duration]int64
}

// Add counts one duration.
func (t *timings) Add(d time.Duration) {
	if t.buckets == nil {
		t.buckets = map[time.Duration]int64{}
	}
	t.Count, t.Total, t.Max = t.Count+1, t.Total+d, max(t.Max, d)
	const steps = 256
	unit := time.Duration(1)
	for d/unit >= steps {
		unit *= 2
	}
	t.buckets[d.Truncate(unit)]++
}

// Percentile returns the duration that this percentage of all did not exceed.
func (t *timings) Percentile(percent float64) time.Duration {
	rank := int64(math.Ceil(float64(t.Count) * percent / 100))
	if rank < t.Count {
		for _, d := range slices.Sorted(maps.Keys(t.buckets)) {
			if rank -= t.buckets[d]; rank <= 0 {
				return d
			}
		}
	}
	return t.Max
}

// Fields returns the count, the total and the usual percentiles.
func (t *timings) Fields() []Field {
	return append([]Field{{"count", t.Count}, {"total", t.Total}}, t.spread()...)
}

func (t *timings) spread() []Field {
	return []Field{{"p50", t.Percentile(50)}, {"p90", t.Percentile(90)}, {"p99", t.Percentile(99)}, {"max", t.Max}}
}

// maxNames bounds a table whose names the JVM chooses. Further ones are summed under otherNames.
const maxNames, otherNames = 10_000, "(others)"

// timingsByName sums up durations in all and under names.
type timingsByName struct {
	all    timings
	byName map[string]*timings
}

func (t *timingsByName) add(name string, d time.Duration) {
	if t.byName == nil {
		t.byName = map[string]*timings{}
	}
	if t.byName[name] == nil && len(t.byName) >= maxNames {
		name = otherNames
	}
	if t.byName[name] == nil {
		t.byName[name] = &timings{}
	}
	t.all.Add(d)
	t.byName[name].Add(d)
}

func (t *timingsByName) summary(key string) Summary {
	table := Table{Key: key}
	for _, name := range slices.SortedFunc(maps.Keys(t.byName), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.byName[b].Total, t.byName[a].Total), cmp.Compare(a, b))
	}) {
		table.Rows = append(table.Rows, append(t.byName[name].Fields(), Field{"name", name}))
	}
	return Summary{t.all.Fields(), []Table{table}}
}

// counts is how often each of a fixed set of things has happened.
type counts map[string]int64

func (c counts) summary(key string) Summary {
	table, total := Table{Key: key}, int64(0)
	for _, name := range slices.SortedFunc(maps.Keys(c), func(a, b string) int { return cmp.Or(cmp.Compare(c[b], c[a]), cmp.Compare(a, b)) }) {
		table.Rows, total = append(table.Rows, []Field{{"count", c[name]}, {"name", name}}), total+c[name]
	}
	return Summary{[]Field{{"count", total}}, []Table{table}}
}
