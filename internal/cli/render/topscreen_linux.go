//go:build !filesonly

package render

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/jsa-tools/jsa/internal/analysis/top"
	"github.com/jsa-tools/jsa/procfs"
)

// Line is one of a screen. Its text is Safe, and no wider than the screen.
type Line struct {
	Text  string
	Style Style
}

// Style is how a line stands out.
type Style int

// Marked is in reverse.
const (
	Plain Style = iota
	Strong
	Marked
)

// Screen is a head, a list that scrolls, and a foot, in so many columns and lines.
type Screen struct {
	Width, Height int
	head          []Line
	length        int
	item          func(int) string
	foot          string
}

// Room is how many items of the list are in sight. On a tiny screen the head yields to them.
func (s Screen) Room() int {
	const fewest = 3
	return max(s.Height-len(s.head)-1, min(fewest, s.Height-2), 1)
}

// Len is the length of the list.
func (s Screen) Len() int { return s.length }

// Lines shows the list from its item first on, and marks the item chosen.
func (s Screen) Lines(first, chosen int) []Line {
	room := s.Room()
	var lines []Line
	add := func(text string, style Style) {
		text = clip(text, s.Width)
		if style == Marked {
			text += strings.Repeat(" ", s.Width-width(text))
		}
		lines = append(lines, Line{text, style})
	}
	// The alerts and the heading come last, and matter most.
	for _, line := range s.head[len(s.head)-min(len(s.head), max(s.Height-room-1, 0)):] {
		add(line.Text, line.Style)
	}
	for i := first; i < first+room; i++ {
		switch {
		case i >= s.length:
			add("", Plain)
		case i == chosen:
			add(s.item(i), Marked)
		default:
			add(s.item(i), Plain)
		}
	}
	add(s.foot, Strong)
	return lines[:min(len(lines), s.Height)]
}

// clip makes a text Safe, and cuts off the end that is too wide.
func clip(text string, room int) string {
	if text = Safe(text); uniseg.StringWidth(text) <= room {
		return text
	}
	end, used := 0, 0
	for letters := uniseg.NewGraphemes(text); letters.Next() && used+letters.Width() < room; used += letters.Width() {
		_, end = letters.Positions()
	}
	return text[:end] + "…"
}

// squeeze is shorten for a text of any length.
func squeeze(text string, room int) string {
	if runes := []rune(text); len(runes) > 4*room {
		text = string(runes[:2*room]) + "…" + string(runes[len(runes)-2*room:])
	}
	return shorten(Safe(text), room)
}

// TopScreen lists the threads.
func TopScreen(r TopReading, columns, lines int) Screen {
	s := Screen{Width: columns, Height: lines, length: len(r.Threads)}
	for _, text := range topHeader(r) {
		s.head = append(s.head, Line{text, Plain})
	}
	for _, text := range topAlerts(r) {
		s.head = append(s.head, Line{text, Strong})
	}
	if len(r.Alerts) == 0 {
		s.head = append(s.head, Line{})
	}
	shown := allTopColumns().within(columns, r.Order)
	s.head = append(s.head, Line{shown.heading(r.Order), Strong})
	s.item = func(i int) string {
		figures := shown.figures(r.Threads[i])
		return figures + squeeze(topName(r.Threads[i]), max(columns-len(figures), 1))
	}
	group := "g group pools"
	if r.Pooled {
		group = "g ungroup"
	}
	s.foot = "q quit  Enter stack  " + group + "  sort: c CPU, a alloc, t time, n name"
	return s
}

// StackScreen lists one thread's frames.
func StackScreen(stack top.Stack, pid procfs.PID, columns, lines int) Screen {
	t := stack.Thread
	pause := "No thread was stopped."
	if stack.Pause > 0 {
		pause = fmt.Sprintf("This thread alone was stopped, for %.2f ms.", milliseconds(stack.Pause))
	}
	id := fmt.Sprintf(`" nid=%d`, t.NativeID)
	s := Screen{Width: columns, Height: lines, length: len(stack.Frames), foot: "q back  Enter again  arrows scroll"}
	s.head = []Line{{`"` + squeeze(t.Name, max(columns-len(id)-1, 1)) + id, Strong}, {pause, Plain}}
	if stack.Err != nil {
		problem := "! No stack: "
		if len(stack.Frames) > 0 {
			problem = "! Incomplete: "
		}
		s.head = append(s.head, Line{problem + Advise(stack.Err.Error(), pid), Strong})
	}
	s.head = append(s.head, Line{})
	s.item = func(i int) string { return "  " + squeeze(sampledFrame(stack.Frames[i], columns-2), max(columns-2, 1)) }
	return s
}
