package gc

import (
	"unsafe"

	"github.com/jsa-tools/jsa/target"
)

// lanes is how many spans one goroutine walks in turn. Each step needs the size of the object
// before, and several walks let the processor overlap those waits.
const lanes = 4

// countDense counts the objects under the cursors until one of them needs the slow path, and
// returns its index. With fewer cursors than lanes it takes only the first.
//
// With slices and a loop over the lanes, this takes twice as long as it does unrolled with pointers.
// They stay at or below their cursor's limit, past which the window has room for a header.
func (t *classTable) countDense(cursors []*cursor) (stalled int) {
	var at [lanes]unsafe.Pointer
	var end [lanes]uintptr
	for i, c := range cursors {
		if c.offset >= c.limit {
			return i
		}
		at[i], end[i] = unsafe.Pointer(&c.window[c.offset]), uintptr(unsafe.Pointer(&c.window[c.limit]))
	}
	format := &t.source.Format
	classAt, lengthAt, keyMask, alignment := t.place.Offset, format.HeaderSize, t.place.Mask<<t.place.Shift, ^uintptr(format.Alignment-1)
	// step stays where it is if it cannot count the object there.
	step := func(p unsafe.Pointer, end uintptr) (unsafe.Pointer, bool) {
		key := *(*uint64)(unsafe.Add(p, classAt)) & keyMask
		slot := &t.hot[hotIndex(key)]
		size := (uintptr(slot.fixed) + uintptr(*(*uint32)(unsafe.Add(p, lengthAt)))*uintptr(slot.perElement)) & alignment
		if slot.key != key || uintptr(p)+size > end || ^*(*byte)(p)&forwardedBits == 0 {
			return p, false
		}
		slot.instances++
		slot.bytes += target.Size(size)
		return unsafe.Add(p, size), true
	}
	p0, p1, p2, p3, ok := at[0], at[1], at[2], at[3], true
	for ok && len(cursors) < lanes {
		p0, ok = step(p0, end[0])
	}
	for ok {
		if p0, ok = step(p0, end[0]); !ok {
			stalled = 0
		} else if p1, ok = step(p1, end[1]); !ok {
			stalled = 1
		} else if p2, ok = step(p2, end[2]); !ok {
			stalled = 2
		} else if p3, ok = step(p3, end[3]); !ok {
			stalled = 3
		}
	}
	for i, p := range []unsafe.Pointer{p0, p1, p2, p3}[:len(cursors)] {
		cursors[i].offset += uint64(uintptr(p) - uintptr(at[i]))
	}
	return stalled
}

// countMarked is the hot loop for a span with a mark bitmap. It returns when it needs the slow path.
func (t *classTable) countMarked(c *cursor) {
	format := &t.source.Format
	keyMask, alignment := t.place.Mask<<t.place.Shift, ^uint64(format.Alignment-1)
	for c.offset < c.limit {
		c.offset = c.nextMarked(c.offset)
		key := c.word(t.place.Offset) & keyMask
		slot := &t.hot[hotIndex(key)]
		size := (uint64(slot.fixed) + uint64(uint32(c.word(format.HeaderSize)))*uint64(slot.perElement)) & alignment
		if slot.key != key || c.offset+size > c.limit {
			return
		}
		c.offset += size
		slot.instances++
		slot.bytes += target.Size(size)
	}
}
