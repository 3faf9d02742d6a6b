package attach

import (
	"context"

	"github.com/jsa-tools/jsa/target"
)

// CopyJob is work on a copy of a running JVM that needs no roots, and so a shorter stop than a CaptureJob's.
type CopyJob[T any] struct {
	// Need is WholeHeap for a job that copies the heap. Only then is room reserved for that.
	Need Need
	// Size is the bytes that are expected to be copied, and Memory what Analyse takes beside them.
	Size, Memory target.Size
	// Gather runs in the stop, and returns the sorted ranges to copy. They, and what it has read, can be read in Analyse.
	Gather  func(*View) ([]target.Range, error)
	Analyse func(*View) (T, error)
}

// Copy reserves room and retries as Capture does.
func Copy[T any](ctx context.Context, j *JVM, job CopyJob[T]) (result T, err error) {
	if !j.IsLive() {
		return result, ErrNotLive
	}
	err = j.onCopy(ctx, copyJob{
		need: job.Need, expected: job.Size, memoryPerByte: float64(job.Memory) / float64(max(job.Size, 1)), gather: job.Gather,
		analyse: func(v *View) (err error) {
			result, err = job.Analyse(v)
			return err
		},
	})
	return result, err
}
