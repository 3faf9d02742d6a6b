package ptrace

import (
	"context"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/target"
)

// writerPatience is how long the other threads stay stopped for one that runs in a write to leave it or to sleep.
const writerPatience = 20 * time.Millisecond

var errWoke = target.Errorf(ErrWoke, "a thread that could not be stopped without harm kept running")

// settleSpared stops, or leaves asleep, the threads that could not be interrupted when they were seized.
func (t *tracer) settleSpared(ctx context.Context, spared []*heldThread) error {
	pending := slices.Clone(spared)
	var late []*heldThread
	var err error
	for began := time.Now(); len(pending) > 0 && ctx.Err() == nil; nap(time.Since(began) / 8) {
		pending = slices.DeleteFunc(pending, func(h *heldThread) bool {
			// A seized thread stops by itself when it takes a signal.
			if err != nil || t.settled(h) {
				return true
			}
			verdict, s := t.care.subject(t.process, h.tid).judge(true)
			switch verdict {
			case interrupt, stranger:
				late, err = append(late, h), t.interrupt(h)
			case leaveAsleep:
				h.sleeper, t.asleep = s, append(t.asleep, s)
			}
			return verdict != lookAgain
		})
		if len(pending) == 0 || time.Since(began) > writerPatience {
			break
		}
	}
	if err != nil {
		return err
	}
	for _, h := range pending {
		t.noteLoose(h)
	}
	return t.await(ctx, late)
}

func (t *tracer) noteLoose(h *heldThread) {
	id, _ := t.care.ownID(t.process, h.tid)
	t.loose = append(t.loose, id)
}

// watch returns when ctx ends, or as soon as the stop is spoiled.
func (t *tracer) watch(ctx context.Context) error {
	// Looking takes at most a tenth of one CPU from the work that the stop is for.
	const minRest, restPerLook = time.Millisecond, 10
	for rest := minRest; !t.spoiled(); {
		var poll <-chan time.Time
		if len(t.asleep) > 0 {
			poll = time.After(rest)
		}
		select {
		case <-ctx.Done():
			return t.process.interrupted(ctx)
		case <-poll:
		}
		began := time.Now()
		t.checkSleepers()
		rest = max(minRest, restPerLook*time.Since(began))
	}
	return errWoke
}

func (t *tracer) spoiled() bool { return len(t.loose) > 0 && !t.care.LastTry }

// checkSleepers counts as loose those that may have run.
func (t *tracer) checkSleepers() {
	t.asleep = slices.DeleteFunc(t.asleep, func(s *sleeper) bool {
		if s.stayed() {
			return false
		}
		h := heldThread{tid: s.task.Thread}
		t.noteLoose(&h)
		// The kernel gives a signal for the process to a thread that is not stopped, and that cuts a write too.
		t.settled(&h)
		return true
	})
}
