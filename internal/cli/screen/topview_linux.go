//go:build !filesonly

package screen

import (
	"math"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/top"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

// topView is what the keys have chosen.
type topView struct {
	stackOf func(top.Thread) top.Stack

	// threads is the latest reading's, and shown has them arranged.
	threads []top.Thread
	shown   render.TopReading
	// cursor is a row. It follows the thread that is held, and without one stays at the top.
	cursor int
	held   *top.Thread
	// stack, if set, is in front of the list.
	stack *top.Stack
	// firstRow and firstFrame are the first in sight, and room is how many were.
	firstRow, firstFrame, room int
}

func (v *topView) update(r top.Reading) {
	v.threads, v.shown.Reading = r.Threads, r
	v.arrange()
}

func (v *topView) arrange() {
	v.shown.Threads = top.Arranged(v.threads, v.shown.Order, v.shown.Pooled)
	if v.held == nil {
		v.cursor = 0
		return
	}
	isHeld := func(t top.Thread) bool { return t.NativeID == v.held.NativeID }
	if v.shown.Pooled {
		pool := v.held.Pool()
		isHeld = func(t top.Thread) bool { return t.Pool() == pool }
	}
	if at := slices.IndexFunc(v.shown.Threads, isHeld); at >= 0 {
		v.cursor = at
	} else {
		v.hold(v.cursor)
	}
}

func (v *topView) hold(row int) {
	if rows := v.shown.Threads; len(rows) > 0 {
		v.cursor = max(min(row, len(rows)-1), 0)
		v.held = new(rows[v.cursor])
	}
}

var orderKeys = map[Key]top.Order{"c": top.ByCPU, "a": top.ByAlloc, "t": top.ByTime, "n": top.ByName}

// press reports whether to go on.
func (v *topView) press(key Key) bool {
	if len(key) == 1 {
		key = Key(strings.ToLower(string(key)))
	}
	const far = math.MaxInt32
	step := map[Key]int{Up: -1, "k": -1, Down: 1, "j": 1, PageUp: -v.room, PageDown: v.room, " ": v.room, Home: -far, End: far}[key]
	switch {
	case v.stack != nil && (key == "q" || key == Escape):
		v.stack = nil
	case v.stack != nil && key == Enter:
		v.stack = new(v.stackOf(v.stack.Thread))
	case v.stack != nil:
		v.firstFrame += step
	case key == "q":
		return false
	case key == Enter && len(v.shown.Threads) > 0:
		// A pool stands for its busiest thread.
		id := v.shown.Threads[v.cursor].NativeID
		at := slices.IndexFunc(v.threads, func(t top.Thread) bool { return t.NativeID == id })
		v.stack, v.firstFrame = new(v.stackOf(v.threads[at])), 0
	case key == "g":
		v.shown.Pooled = !v.shown.Pooled
		v.arrange()
	case orderKeys[key] != "":
		v.shown.Order, v.held = orderKeys[key], nil
		v.arrange()
	case key == Home || key == Escape:
		v.cursor, v.held = 0, nil
	case step != 0:
		v.hold(v.cursor + step)
	}
	return true
}

func (v *topView) lines(width, height int) []render.Line {
	if v.stack != nil {
		s := render.StackScreen(*v.stack, v.shown.PID, width, height)
		v.room = s.Room()
		v.firstFrame = max(min(v.firstFrame, s.Len()-v.room), 0)
		return s.Lines(v.firstFrame, -1)
	}
	s := render.TopScreen(v.shown, width, height)
	v.room = s.Room()
	v.firstRow = max(min(v.firstRow, v.cursor, s.Len()-v.room), v.cursor-v.room+1, 0)
	return s.Lines(v.firstRow, v.cursor)
}
