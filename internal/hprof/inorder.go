package hprof

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/jsa-tools/jsa/internal/heap"
	"github.com/jsa-tools/jsa/internal/target"
)

// maxWorkers bounds the buffers on a large machine. The one writer cannot keep up with more.
const maxWorkers = 16

// inOrder runs produce on all cores, and consume on the results in the order of the parts.
// Each R is used again once it has been consumed. No goroutine outlives the call.
func inOrder[R any](ctx context.Context, parts []heap.Part, produce func(heap.Part, *R), consume func(*R) error) error {
	group, ctx := errgroup.WithContext(ctx)
	run := func(work func() error) {
		group.Go(func() (err error) {
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("internal error while encoding the heap: %v", cause)
				}
			}()
			return work()
		})
	}
	lanes := make([]chan *R, min(2*runtime.GOMAXPROCS(0), maxWorkers))
	for lane := range lanes {
		lanes[lane] = make(chan *R)
		run(func() error {
			// The consumer takes one result only when it is done with the one before.
			var results [2]R
			for i, turn := lane, 0; i < len(parts); i, turn = i+len(lanes), 1-turn {
				produce(parts[i], &results[turn])
				select {
				case lanes[lane] <- &results[turn]:
				case <-ctx.Done():
					return nil
				}
			}
			return nil
		})
	}
	run(func() error {
		for i := range parts {
			select {
			case result := <-lanes[i%len(lanes)]:
				if err := consume(result); err != nil {
					return err
				}
			case <-ctx.Done():
				return givenUp(ctx)
			}
		}
		return nil
	})
	return group.Wait()
}

func givenUp(ctx context.Context) error {
	return target.Errorf(target.ErrTimeLimit, "gave up the dump: %w", context.Cause(ctx))
}
