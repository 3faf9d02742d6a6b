package profile

import (
	"testing"
	"time"
)

func TestBurstsPayForCallsApart(t *testing.T) {
	const period = 10 * time.Millisecond
	d := debt{seen: 10 * period, systemSeen: 3 * period, bursts: true}
	if got := [...]int{d.pay(period, true), d.pay(period, true), d.pay(period, false), d.pay(period, false)}; got != [...]int{3, 0, 7, 0} {
		t.Errorf("two stacks in a call and two outside stand for %v", got)
	}
	steady := debt{seen: 10 * period, systemSeen: 3 * period}
	if got := steady.pay(period, false); got != 10 {
		t.Errorf("the stack of a steady thread stands for %d", got)
	}
}
