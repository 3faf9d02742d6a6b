package hotspot_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"

	"github.com/jsa-tools/jsa/target"
)

// damaged is a target in which some bytes read differently. The target itself is not changed.
type damaged struct {
	target.Target
	flips []flip
}

type flip struct {
	At    target.Address
	Bytes []byte
	Site  string
}

func (f flip) String() string { return fmt.Sprintf("% x at %v, read by%v", f.Bytes, f.At, f.Site) }

func (d *damaged) Read(p []byte, a target.Address) error {
	err := d.Target.Read(p, a)
	for _, f := range d.flips {
		for i, b := range f.Bytes {
			if at := f.At.Add(target.Size(i)).Sub(a); at < target.Size(len(p)) {
				p[at] = b
			}
		}
	}
	return err
}

func (d *damaged) View(r target.Range) []byte { return copyOf(d, r) }

// copyOf stands in for a capture, whose room is bounded too.
func copyOf(mem target.Memory, r target.Range) []byte {
	const room = 32 << 20
	data := make([]byte, min(r.Size(), room))
	if mem.Read(data, r.Start) != nil {
		return nil
	}
	return data
}

// readSite is one place in the code, with all that it read. Picking a site first gives the one
// word that holds a table's length the same chance as a million objects.
type readSite struct {
	callers [6]uintptr
	reads   []target.Range
	// viewed is set where the heap's objects are read.
	viewed bool
}

func (s *readSite) String() string {
	var text strings.Builder
	for frames, more := runtime.CallersFrames(s.callers[:]), true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Fprintf(&text, " %s:%d", frame.File[strings.LastIndex(frame.File, "/")+1:], frame.Line)
	}
	return text.String()
}

// recorder notes the sites that read a target.
type recorder struct {
	target.Target
	mu       sync.Mutex
	byCaller map[[6]uintptr]*readSite
	sites    []*readSite
}

func (r *recorder) Read(p []byte, a target.Address) error {
	err := r.Target.Read(p, a)
	if err == nil {
		r.note(a, len(p), false)
	}
	return err
}

func (r *recorder) View(at target.Range) []byte {
	data := copyOf(r.Target, at)
	r.note(at.Start, len(data), true)
	return data
}

func (r *recorder) note(a target.Address, size int, viewed bool) {
	if size == 0 {
		return
	}
	var callers [6]uintptr
	runtime.Callers(3, callers[:])
	r.mu.Lock()
	defer r.mu.Unlock()
	site := r.byCaller[callers]
	if site == nil {
		site = &readSite{callers: callers, viewed: viewed}
		r.byCaller[callers], r.sites = site, append(r.sites, site)
	}
	site.reads = append(site.reads, target.Range{Start: a, End: a.Add(target.Size(size))})
}

// damage changes words that one site has read: more of them where it reads in bulk.
func (s *readSite) damage(random *rand.Rand, mem target.Memory) (flips []flip) {
	read := s.reads[random.IntN(len(s.reads))]
	width := min(read.Size(), 8)
	for range min(1+read.Size()/64, 24) {
		at := read.Start.Add(target.Size(random.Uint64N(uint64(read.Size()/width))) * width)
		old := wordAt(mem, at)
		choices := []uint64{
			0, 1, math.MaxUint64, math.MaxInt64, math.MaxInt32, math.MaxInt32 &^ 7, 1 << random.IntN(8*int(width)), random.Uint64(),
			old ^ 1<<random.IntN(8*int(width)), old + 8, old - 8, old + 1<<32,
			// What the site read elsewhere makes a cycle of a list, and so may a pointer to the word's own struct.
			wordAt(mem, s.reads[0].Start), wordAt(mem, s.reads[random.IntN(len(s.reads))].Start), uint64(at) - 8*random.Uint64N(4),
		}
		flips = append(flips, flip{at, binary.LittleEndian.AppendUint64(nil, choices[random.IntN(len(choices))])[:width], s.String()})
	}
	return flips
}

func wordAt(mem target.Memory, a target.Address) uint64 {
	var word [8]byte
	_ = mem.Read(word[:], a) // any value will do
	return binary.LittleEndian.Uint64(word[:])
}
