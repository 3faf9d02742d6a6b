package dump

import (
	"context"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/sys/workers"
)

// maxWorkers bounds the buffers on a large machine. The one writer cannot keep up with more.
const maxWorkers = 16

// inOrder runs produce on all cores, and consume on the results in the order of the tasks.
// Each R is used again once it has been consumed. No goroutine outlives the call.
func inOrder[T, R any](ctx context.Context, tasks []T, produce func(T, *R), consume func(*R) error) error {
	lanes := make([]chan *R, min(2*heap.Cores(), maxWorkers))
	for lane := range lanes {
		lanes[lane] = make(chan *R)
	}
	fill := func(ctx context.Context, lane int) {
		// The consumer takes one result only when it is done with the one before.
		var results [2]R
		for i, turn := lane, 0; i < len(tasks); i, turn = i+len(lanes), 1-turn {
			produce(tasks[i], &results[turn])
			select {
			case lanes[lane] <- &results[turn]:
			case <-ctx.Done():
				return
			}
		}
	}
	return workers.Run(ctx, len(lanes)+1, func(ctx context.Context, lane int) error {
		if lane < len(lanes) {
			fill(ctx, lane)
			return nil
		}
		for i := range tasks {
			select {
			case result := <-lanes[i%len(lanes)]:
				if err := consume(result); err != nil {
					return err
				}
			case <-ctx.Done():
				return heap.GaveUp(ctx)
			}
		}
		return nil
	})
}
