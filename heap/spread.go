package heap

import (
	"context"
	"slices"
)

// A workStack holds the work of one core, in a job where work leads to more.
//
// No other core touches it. Now and then its owner looks for an idle one, and hands that every other item,
// so a core that has work takes no lock, and no shape of heap can overflow the call stack.
type workStack[T any] struct {
	items []T
	core  int
	// left counts down to the next look.
	left int
	job  *spreading[T]
	_    [cacheLine]byte
}

// cacheLine is padding that keeps what two cores write apart.
const cacheLine = 64

// stepsPerLook makes the work between two hand-overs worth more than one costs. It is a variable so that a test can reach it.
var stepsPerLook = 2048

// batchSize is how many items a core takes at once, so that it waits for their cache misses together.
const batchSize = 16

type spreading[T any] struct {
	crew
	ctx  context.Context
	idle chan int
	work func(*workStack[T])
}

// spread calls work on as many of some cores as there are items for. Each call takes from its stack until that is empty.
func spread[T any](ctx context.Context, cores int, first []T, work func(*workStack[T])) error {
	job := &spreading[T]{ctx: ctx, idle: make(chan int, cores), work: work}
	for core := 1; core < cap(job.idle); core++ {
		job.idle <- core
	}
	job.run(0, first)
	return job.wait(ctx)
}

func (job *spreading[T]) run(core int, items []T) {
	job.start(func() {
		job.work(&workStack[T]{items: items, core: core, left: stepsPerLook, job: job})
		job.idle <- core
	})
}

func (s *workStack[T]) push(item T) { s.items = append(s.items, item) }

// grow adds an item for the caller to fill in, which may hold anything. To build one elsewhere and copy it
// would stall the processor, which cannot forward several small stores to one wide load.
func grow[T any](items *[]T) *T {
	n := len(*items)
	if n == cap(*items) {
		*items = slices.Grow(*items, 1)
	}
	*items = (*items)[:n+1]
	return &(*items)[n]
}

// take moves the newest items to a batch, and returns them. It returns none when the core is done.
func (s *workStack[T]) take(batch *[batchSize]T) []T {
	if s.left <= 0 {
		s.look()
	}
	rest := max(len(s.items)-batchSize, 0)
	taken := batch[:copy(batch[:], s.items[rest:])]
	s.items, s.left = s.items[:rest], s.left-len(taken)
	return taken
}

func (s *workStack[T]) look() {
	if s.left = stepsPerLook; !s.job.mayGoOn(s.job.ctx) {
		s.items = nil
	}
	if len(s.items) < 2 {
		return
	}
	select {
	case core := <-s.job.idle:
		given, kept := make([]T, 0, len(s.items)), s.items[:0]
		for i, item := range s.items {
			if i%2 == 0 {
				given = append(given, item)
			} else {
				kept = append(kept, item)
			}
		}
		s.items = kept
		s.job.run(core, given)
	default:
	}
}

// pieceLength is how many elements of an array are looked at in one go, which keeps a stack small.
const pieceLength = 256

// A stretch is some elements of an array or a list.
type stretch struct{ first, end int32 }

// cut returns the first piece of a stretch. It passes on the rest in halves, of which another core can take a large one.
func (s stretch) cut(rest func(stretch)) stretch {
	for s.end-s.first > pieceLength {
		middle := s.first + (s.end-s.first)/2
		rest(stretch{middle, s.end})
		s.end = middle
	}
	return s
}
