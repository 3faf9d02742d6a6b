package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/jsa-tools/jsa/target"
)

var coreCount atomic.Int32

// Cores returns how many goroutines share a job. Each has a number below that, and no two that run at once have the same.
// Callers size their tables by it, so it stays as it first was, though Go may change GOMAXPROCS.
func Cores() int {
	coreCount.CompareAndSwap(0, int32(runtime.GOMAXPROCS(0)))
	return int(coreCount.Load())
}

// SetCores is for a test, while no job runs. It returns the earlier number.
func SetCores(n int) int { return int(coreCount.Swap(int32(n))) }

// crew is goroutines whose panics reach the one that waits for them, where they can be recovered.
type crew struct {
	group    sync.WaitGroup
	panicked atomic.Pointer[any]
}

func (c *crew) start(work func()) {
	c.group.Go(func() {
		// A core is mapped, so reading one that was cut short while it is open raises SIGBUS.
		debug.SetPanicOnFault(true)
		defer func() {
			if cause := recover(); cause != nil {
				c.panicked.CompareAndSwap(nil, &cause)
			}
		}()
		work()
	})
}

func (c *crew) mayGoOn(ctx context.Context) bool { return c.panicked.Load() == nil && ctx.Err() == nil }

func (c *crew) wait(ctx context.Context) error {
	c.group.Wait()
	if cause := c.panicked.Load(); cause != nil {
		panic(*cause)
	}
	return GaveUp(ctx)
}

// Each does the tasks from 0 up to n on all cores. Each core takes its own in ascending order.
func Each(ctx context.Context, n int, do func(core, task int)) error {
	var c crew
	var next atomic.Int64
	for core := range min(Cores(), n) {
		c.start(func() {
			for task := int(next.Add(1) - 1); task < n && c.mayGoOn(ctx); task = int(next.Add(1) - 1) {
				do(core, task)
			}
		})
	}
	return c.wait(ctx)
}

// partSize is small enough to keep many cores busy to the end, and to notice soon that a context has ended.
// It is a variable so that a test can reach it.
var partSize target.Size = 1 << 20

// EachPart is Each for the parts of the heap.
func (ix *Index) EachPart(ctx context.Context, do func(core int, p Part)) error {
	parts := ix.Parts(partSize)
	return Each(ctx, len(parts), func(core, i int) { do(core, parts[i]) })
}
