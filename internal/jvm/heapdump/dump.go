// Package heapdump makes an HPROF file a source of the heap model.
//
// A dump has each object's address and values, but not its size or layout. Those are inferred, and the objects are then
// put together again at their addresses, as the JVM had them, whenever their bytes are read. Counting them takes only one pass over the file.
package heapdump

import (
	"context"
	"encoding/binary"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/format/hprof"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// Dump implements heap.Source and heap.Stacker.
type Dump struct {
	// JVM is what has been inferred of the JVM that wrote the dump. Its collector and the limit of its heap are not known.
	JVM fieldmodel.JVM
	// Sizing says how far the sizes of objects can be trusted.
	Sizing Certainty

	file *hprof.File
	*survey
	classes
	mirrors heap.MirrorLayout
	// overlapping is set once an object has been seen to reach into another.
	overlapping atomic.Bool
	// placed is computed when the bytes of an object are first read.
	placesLock sync.Mutex
	placed     *places
	cache      *target.Cache
	textsLock  sync.Mutex
	texts      map[hprof.ID]string
}

// Open reads the whole file once. The dump goes on using data. stated, if set, is the options that the JVM ran with.
func Open(ctx context.Context, data []byte, stated *fieldmodel.Options) (*Dump, error) {
	file, err := hprof.Parse(data)
	if err != nil {
		return nil, err
	}
	d := &Dump{file: file, texts: map[hprof.ID]string{}}
	if d.survey, err = surveyFile(ctx, file); err != nil {
		return nil, err
	}
	if err := d.declareClasses(); err != nil {
		return nil, err
	}
	if err := d.inferLayout(stated); err != nil {
		return nil, err
	}
	const cacheSize = 16 << 20
	d.cache = target.NewCache(Image{d}, cacheSize)
	return d, nil
}

// Defects says what the file lacks, and what may be wrong, as far as that has come to light.
func (d *Dump) Defects() (defects []string) {
	if d.file.CutShort {
		defects = append(defects, "the heap dump is cut short: its last objects are missing and references to them read as null, and it may have lost its threads and roots")
	} else if d.damaged {
		defects = append(defects, "the heap dump is damaged: parts of it are left out, and references to their objects read as null")
	}
	if d.Sizing == Guessed {
		defects = append(defects, fmt.Sprintf("too few objects are neighbours to tell their sizes, which are a guess: %v", remedy.StateOptions))
	}
	if d.overlapping.Load() {
		defects = append(defects, "some objects are smaller than their fields call for, so their sizes, and their neighbours' values, may be wrong")
	}
	return defects
}

// Time returns when the dump was written, or zero.
func (d *Dump) Time() time.Time { return d.file.Time }

// NewHeap returns a heap over the dump. It can have one heap.Graph at a time, since all share their classes.
func (d *Dump) NewHeap() *heap.Heap { return heap.New(d, d.JVM.Format, d.JVM.Release) }

// Bounds implements heap.Source.
func (d *Dump) Bounds() target.Range { return d.bounds }

// IsCopy implements heap.Source.
func (d *Dump) IsCopy() bool { return true }

// Mirrors implements heap.Source.
func (d *Dump) Mirrors() (heap.MirrorLayout, error) { return d.mirrors, nil }

// Read implements heap.Source.
func (d *Dump) Read(p []byte, a target.Address) error {
	if a >= handles {
		return d.readHandle(p, a)
	}
	// A count of the objects reads mirrors alone, and so is spared the pass that finds the others.
	if c := d.mirrorAround(a); c != nil && a.Add(target.Size(len(p))) <= c.mirror.Add(c.mirrorSize) {
		copy(p, c.mirrorBytes()[a-c.mirror:])
		return nil
	}
	return d.cache.Read(p, a)
}

// Resolve implements heap.Source. A dump names objects that it leaves out, such as archived ones whose classes are not loaded. Those read as null.
func (d *Dump) Resolve(reference uint64) (target.Address, error) {
	var word [8]byte
	a, place := target.Address(reference), d.JVM.Format.ClassWordPlace()
	if !d.bounds.Contains(a) {
		return 0, nil
	}
	if err := d.Read(word[:], a.Add(place.Offset)); err != nil || place.Extract(binary.LittleEndian.Uint64(word[:])) == 0 {
		return 0, err
	}
	return a, nil
}
