//go:build !filesonly

package attach

import (
	"errors"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/target"
)

func TestJVMRunsAsLongAsARejectedStopHeldIt(t *testing.T) {
	plan := newRetryPlan(time.Second)
	for _, pause := range []time.Duration{time.Microsecond, 3 * time.Millisecond, 300 * time.Millisecond} {
		if rest, again := plan.record(heap.ErrUnsettled, pause); !again || rest < max(pause, minRest) || plan.isLast() {
			t.Errorf("after a stop of %v: rest %v, again %t, last %t", pause, rest, again, plan.isLast())
		}
	}
	if plan.record(heap.ErrUnsettled, 300*time.Millisecond); !plan.isLast() {
		t.Error("only one more stop fits the limit, but it is not the last")
	}
}

func TestHeapThatCannotFitThePauseIsRefused(t *testing.T) {
	if err := newRetryPlan(time.Second).expect(1<<30, 2*time.Second); !errors.Is(err, target.ErrTimeLimit) {
		t.Errorf("got %v, want a time limit", err)
	}
}
