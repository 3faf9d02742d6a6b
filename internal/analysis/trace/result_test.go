package trace

import (
	"testing"
	"time"
)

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
