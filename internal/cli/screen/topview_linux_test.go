//go:build !filesonly

package screen

import (
	"strings"
	"testing"

	"github.com/rivo/uniseg"

	"github.com/jsa-tools/jsa/internal/analysis/top"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

func TestEverySizeIsFilledAndNoneOverrun(t *testing.T) {
	odd := strings.Repeat("注👩‍👩‍👧e\u0301\x1b[2J\n\xff", 500)
	v := topView{shown: render.TopReading{Order: top.ByTime}, stackOf: func(t top.Thread) top.Stack {
		return top.Stack{Thread: t, Frames: []stackfile.Frame{{Function: odd, Kind: stackfile.Java}}}
	}}
	v.update(top.Reading{Alerts: []top.Alert{top.CollectorBusy, top.HeapFull, top.Throttled}, Threads: []top.Thread{{Name: odd}, {NativeID: 1}}})
	for _, key := range []Key{End, Home, Enter, PageDown} {
		v.press(key)
		for _, width := range []int{1, 2, 3, 9, 41, 80} {
			for height := 1; height < 16; height++ {
				lines := v.lines(width, height)
				if len(lines) != height {
					t.Fatalf("%d lines at %d by %d", len(lines), width, height)
				}
				for _, line := range lines {
					if uniseg.StringWidth(line.Text) > width || line.Text != render.Safe(line.Text) {
						t.Fatalf("%q at %d by %d", line.Text, width, height)
					}
				}
			}
		}
	}
}

func TestTheCursorStaysOnItsThread(t *testing.T) {
	var opened string
	v := topView{shown: render.TopReading{Order: top.ByCPU}, stackOf: func(t top.Thread) top.Stack { opened = t.Name; return top.Stack{} }}
	// Each letter is a thread, the busiest first.
	for _, step := range []struct {
		threads string
		key     Key
		want    string
	}{{"abc", "", "a"}, {"cab", "", "c"}, {"cab", Down, "a"}, {"bca", "", "a"}, {"bc", "", "c"}, {"cb", "g", "c"}, {"bc", Home, "b"}} {
		var r top.Reading
		for i, name := range step.threads {
			r.Threads = append(r.Threads, top.Thread{Name: string(name), NativeID: int(name), CPUPercent: float64(9 - i)})
		}
		v.update(r)
		for _, key := range []Key{step.key, Enter, Escape} {
			v.press(key)
		}
		if opened != step.want {
			t.Errorf("%+v opens %s", step, opened)
		}
	}
}
