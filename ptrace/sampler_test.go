package ptrace

import "testing"

func TestAPanicInAVisitReachesTheCallerAndFreesTheThread(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	defer func() {
		if cause := recover(); cause != "a bug" {
			t.Errorf("the caller got %v", cause)
		}
		c.expectUntraced(t)
		c.expectRunning(t, p)
	}()
	tids, err := p.listThreads()
	check(t, err)
	var ids []int
	for _, tid := range tids {
		ids = append(ids, int(tid))
	}
	check(t, p.Sampler(&Care{}).Each(t.Context(), forever, ids, func(_ int, sample Sample) error {
		if sample.Stopped {
			panic("a bug")
		}
		return nil
	}))
}
