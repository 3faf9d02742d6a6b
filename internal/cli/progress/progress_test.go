package progress

import (
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/cli/render"
)

func TestOnlyTerminalsShowProgress(t *testing.T) {
	var out strings.Builder
	m := Steps(&out, "reading", 10)
	m.Add(1)
	m.Clear()
	if m != nil || out.Len() > 0 {
		t.Errorf("got %v and %q", m, out.String())
	}
}

func TestLongWorkIsShownAndCleared(t *testing.T) {
	var out strings.Builder
	m := &Meter{out: &out, label: "reading", total: 5000, format: render.Thousands[int64]}
	m.Add(1000)
	m.Clear()
	m.due = time.Now()
	m.Add(1000)
	m.Clear()
	if want := ClearLine + "reading: 2,000 of about 5,000" + ClearLine; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
