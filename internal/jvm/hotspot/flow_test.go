package hotspot

import (
	"slices"
	"testing"
)

func TestFlowGivesUpOnEndlessHandlers(t *testing.T) {
	const size = 10_000
	code := append(make([]byte, size), opIStore0, opReturn)
	f := newFlow(code, slices.Repeat([]handlerRow{{End: size, Handler: size + 1}}, size), nil)
	if got := f.typeAt(size+1, 0); got != 0 || f.steps > maxFlowSteps+2*size {
		t.Errorf("found the type %d in %d steps", got, f.steps)
	}
}

func TestFlowAnswersEachThreadAlike(t *testing.T) {
	const size = 10_000
	f := newFlow(append(make([]byte, size), opILoad0, opReturn), nil, nil)
	for thread := range 2 * maxFlowSteps / size {
		if !f.isRead(0, 0) {
			t.Fatalf("the slot is not read for thread %d", thread)
		}
	}
}
