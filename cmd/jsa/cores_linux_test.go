//go:build !filesonly

package main

import (
	"math"
	"testing"
)

func TestCoresKeepWithinTheQuota(t *testing.T) {
	for _, c := range []struct {
		quota  float64
		now    int
		chosen string
		want   int
	}{
		{math.Inf(1), 32, "", 32}, {0.1, 2, "", 1}, {1, 2, "", 1}, {2.5, 32, "", 3}, {64, 32, "", 32},
		{1, 8, "8", 8}, {1, 2, "0", 1}, {1, 2, "many", 1},
	} {
		if got := coresWithin(c.quota, c.now, c.chosen); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
