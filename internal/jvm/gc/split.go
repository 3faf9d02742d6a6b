package gc

import (
	"encoding/binary"
	"errors"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/target"
)

// Serial, Parallel and Epsilon have a few huge spaces, and a walk can start only where an object
// does. So that all cores and lanes have work, such a space is split where the bytes look like a
// run of objects. The walk of each piece proves the next guess right, by ending exactly there.
const (
	minPiece  = 8 << 20
	maxPieces = 256
	// A guess needs this many plausible objects in a row, within probeSize bytes.
	plausibleRun = 8
	probeSize    = 4096
)

var errBadSplit = errors.New("a space was split inside an object")

func (src *Source) split(spans []span) (pieces []span, err error) {
	table := newClassTable(src, nil)
	for _, s := range spans {
		step := max(minPiece, s.Size()/maxPieces).AlignUp(probeSize)
		// G1 has many regions, and a large one holds a single object.
		splittable := s.isDense() && src.Collector != hotspot.G1
		for probe := s.Start.Add(step); splittable && probe.Add(step/2) < s.End; probe = probe.Add(step) {
			guess, err := src.guessStart(table, probe)
			if err != nil {
				return nil, err
			}
			if guess != 0 {
				piece := s
				piece.End, piece.guessedEnd, s.Start = guess, true, guess
				pieces = append(pieces, piece)
			}
		}
		pieces = append(pieces, s)
	}
	return pieces, nil
}

// guessStart returns an address soon after probe where an object seems to start, or 0.
func (src *Source) guessStart(table *classTable, probe target.Address) (target.Address, error) {
	var data [probeSize + headerRoom]byte
	if err := src.Target.Read(data[:], probe); heap.IsBadData(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	format := src.Format
	place := format.ClassWordPlace()
	word := func(at target.Size) uint64 { return binary.LittleEndian.Uint64(data[at:]) }
	for start := target.Size(0); start < probeSize/2; start += format.Alignment {
		const unlocked = 1
		run := 0
		for at := start; run < plausibleRun && at < probeSize && word(at)&forwardedBits == unlocked; run++ {
			k, err := table.find(place.Extract(word(at + place.Offset)))
			if errors.Is(err, errNoClass) {
				break
			} else if err != nil {
				return 0, err
			}
			at += max(k.sizing.Size(uint32(word(at+k.sizing.CountAt)), format.Alignment), wordSize)
		}
		if run == plausibleRun {
			return probe.Add(start), nil
		}
	}
	return 0, nil
}
