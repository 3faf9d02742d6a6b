package main

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "3600": time.Hour, "0.5": time.Second / 2, "30m": 30 * time.Minute, "1h": time.Hour, "infinity": math.MaxInt64,
	} {
		if got, ok := parse([]string{text}); got != want || !ok {
			t.Errorf("%s: got %v, %v; want %v", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "1 2", "-1", "soon", "1d"} {
		if got, ok := parse(strings.Fields(text)); ok {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}
