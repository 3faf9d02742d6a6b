package trace

import (
	"slices"
	"testing"
	"time"
)

func TestAMethodThatNeverReturnedHasNoTimes(t *testing.T) {
	returned := &methodTimes{calls: 2, total: time.Second}
	returned.timed.Add(time.Second)
	summary, err := (&Methods{methods: map[string]*methodTimes{"returned": returned, "stuck": {calls: 1}}}).Summary(&Session{})
	if err != nil {
		t.Fatal(err)
	}
	rows := summary.Tables[0].Rows
	for _, key := range []string{"total", "p50", "p90", "p99", "max"} {
		if !slices.Contains(rows[0], Field{key, time.Second}) || !slices.Contains(rows[1], Field{key, UnknownTime{}}) {
			t.Errorf("want a second, and then an unknown time, for %s in %v", key, rows)
		}
	}
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	var timings timings
	for i := range 1000 {
		timings.Add(time.Duration(1000-i) * time.Millisecond)
	}
	for _, percent := range []float64{1, 50, 90, 99, 100} {
		want := time.Duration(percent*10) * time.Millisecond
		if got := timings.Percentile(percent); got > want || got < want-want/100 {
			t.Errorf("p%v is %v, want %v", percent, got, want)
		}
	}
}
