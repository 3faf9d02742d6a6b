package heap

import "testing"

// ErrTooLarge is for the tests outside the package.
var ErrTooLarge = errTooLarge

func replace[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// Strain makes a small heap take the ways of a large one: some cores share it in small pieces, and its trees are cut at a depth.
func Strain(t *testing.T, cores, depth int) {
	replace(t, &stepsPerLook, 1)
	replace(t, &partSize, 1)
	replace(t, &manyChildren, 1)
	replace(t, &maxDepth, depth)
	old := SetCores(cores)
	t.Cleanup(func() { SetCores(old) })
}

// LimitCount lowers the number of vertices and of exits at which a heap is refused.
func LimitCount(t *testing.T, n int) { replace(t, &maxCount, n) }
