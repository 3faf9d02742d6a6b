package heap

import (
	"math"
	"sort"

	"github.com/jsa-tools/jsa/target"
)

// image is the used heap as byte slices in this process, for random access.
type image struct {
	// areas is in ascending order, and ends with one that lies above every address.
	areas []area
	// index gives, for each megabyte from base on, the first area that does not end before it.
	index []int32
	base  target.Address
	// words is the length of all areas together.
	words uint64
	// missing is the used bytes that the target does not hold.
	missing target.Size
}

type area struct {
	target.Range
	data []byte
	// firstWord numbers the area's words, on from those of the areas before it.
	firstWord uint64
	// number is its place among the areas.
	number int32
}

const indexShift = 20

func newImage(viewer target.Viewer, used []target.Range) *image {
	im := &image{}
	for _, r := range used {
		data := viewer.View(r)
		data = data[:len(data)&^int(wordSize-1)]
		im.missing += r.Size() - target.Size(len(data))
		if len(data) > 0 {
			im.areas = append(im.areas, area{Range: target.Range{Start: r.Start, End: r.Start.Add(target.Size(len(data)))}, data: data, firstWord: im.words, number: int32(len(im.areas))})
			im.words += uint64(len(data)) / uint64(wordSize)
		}
	}
	if len(im.areas) > 0 {
		im.base = im.areas[0].Start
		im.index = make([]int32, 0, im.areas[len(im.areas)-1].End.Sub(im.base)>>indexShift+1)
	}
	for i, a := range im.areas {
		for target.Size(len(im.index)) <= (a.End-1).Sub(im.base)>>indexShift {
			im.index = append(im.index, int32(i))
		}
	}
	im.areas = append(im.areas, area{Range: target.Range{Start: math.MaxUint64, End: math.MaxUint64}})
	return im
}

// locate returns the area that holds an aligned address, or nil.
func (im *image) locate(a target.Address) *area {
	granule := uint64(a-im.base) >> indexShift
	if granule >= uint64(len(im.index)) || a%target.Address(wordSize) != 0 {
		return nil
	}
	i := im.index[granule]
	for im.areas[i].End <= a {
		i++
	}
	if in := &im.areas[i]; in.Start <= a {
		return in
	}
	return nil
}

// word numbers the word at an address in the area.
func (a *area) word(at target.Address) uint64 {
	return a.firstWord + uint64(at-a.Start)/uint64(wordSize)
}

func (a *area) address(word uint64) target.Address {
	return a.Start.Add(target.Size(word-a.firstWord) * wordSize)
}

// from returns the areas from the one that holds a word on.
func (im *image) from(word uint64) []area {
	return im.areas[sort.Search(len(im.areas)-1, func(i int) bool { return word < im.areas[i].word(im.areas[i].End) }):]
}
