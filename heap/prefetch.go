//go:build amd64 || arm64

package heap

import "unsafe"

// prefetch asks for memory that will soon be used. A heap's references lead anywhere, and an atomic operation
// waits for all that precedes it, so without this the cache misses would come one after another.
func prefetch[T any](p *T) { prefetchLine(unsafe.Pointer(p)) }

//go:noescape
func prefetchLine(p unsafe.Pointer)
