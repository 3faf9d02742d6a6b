package native

import "slices"

// Of one run of native frames, keptAtEachEnd are listed from the top and as many from the bottom.
// maxSteps ends a run that goes in a circle. It is as many frames as a stack of 8 MB can hold.
const keptAtEachEnd, maxSteps = 2048, 1 << 19

// Cut is the Stub in place of native frames that are left out.
const Cut = "[frames left out]"

// frameRun appends the two ends of a run of any length to frames.
type frameRun struct {
	frames []Frame
	// latest is a ring of the frames that came after the first keptAtEachEnd.
	latest []Frame
	count  int
}

func (r *frameRun) add(f Frame) {
	switch {
	case r.count < keptAtEachEnd:
		r.frames = append(r.frames, f)
	case len(r.latest) < keptAtEachEnd:
		r.latest = append(r.latest, f)
	default:
		r.latest[r.count%keptAtEachEnd] = f
	}
	r.count++
}

func (r *frameRun) ends() []Frame {
	leftOut := r.count - 2*keptAtEachEnd
	if leftOut <= 0 {
		return append(r.frames, r.latest...)
	}
	oldest := r.count % keptAtEachEnd
	return slices.Concat(r.frames, []Frame{{Stub: Cut, LeftOut: leftOut}}, r.latest[oldest:], r.latest[:oldest])
}
