package stack

import (
	"fmt"
	"strings"

	"github.com/jsa-tools/jsa/target"
)

// Recursion is a stretch of a stack that only repeats calls from above it, in any order.
type Recursion struct {
	// First and End index the thread's frames.
	First, End int
	// Methods names each method of the stretch once, as Class.method.
	Methods []string
	// Monitors counts the locks in it. No thread waits for any that the frames above it lack.
	Monitors int
}

// call is what makes one frame a repeat of another.
type call struct {
	class, method string
	line          int
	pc            target.Address
	monitors      string
}

// Recursions finds what can be folded in a thread of a dump that has Groups. In any other it finds nothing.
func (d *Dump) Recursions(t *Thread) (found []Recursion) {
	if d.Groups == nil {
		return nil
	}
	// stretchOf has, for each call that has been met, the start of the last stretch that had it.
	stretchOf, first, distinct := map[call]int{}, 0, 0
	closeAt := func(end int) {
		// A framework passes through the same few calls again and again, but each time only once.
		const leastFrames, leastRounds = 4, 2
		if end-first >= max(leastFrames, leastRounds*distinct) {
			found = append(found, recursionOf(t.Frames, first, end))
		}
		first, distinct = end+1, 0
	}
	for i, f := range t.Frames {
		c := d.callOf(f)
		stretch, seen := stretchOf[c]
		if stretchOf[c] = first; !seen {
			closeAt(i)
		} else if stretch != first {
			distinct++
		}
	}
	closeAt(len(t.Frames))
	return found
}

func (d *Dump) callOf(f *Frame) call {
	c := call{class: f.Class, method: f.Method, line: f.Line}
	if f.Native != nil {
		c.pc = f.Native.PC
	}
	for _, m := range f.Monitors {
		if !d.awaited[m.Address] {
			m.Address = 0
		}
		c.monitors += fmt.Sprintln(m.State, m.Class, m.Address)
	}
	return c
}

func recursionOf(frames []*Frame, first, end int) Recursion {
	r, listed := Recursion{First: first, End: end}, map[[2]string]bool{}
	for _, f := range frames[first:end] {
		r.Monitors += len(f.Monitors)
		if method := [2]string{f.Class, f.Method}; !listed[method] {
			listed[method], r.Methods = true, append(r.Methods, strings.TrimPrefix(f.Class+"."+f.Method, "."))
		}
	}
	return r
}
