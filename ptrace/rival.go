package ptrace

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

const (
	// jsaPatience outlasts another jsa's default pause limit.
	jsaPatience = 15 * time.Second
	// strangerPatience is for any other tracer, which most likely is there to stay.
	strangerPatience = 100 * time.Millisecond
	rivalPoll        = 2 * time.Millisecond
	// maxUnexplained bounds the tries after a denial with no tracer in sight. That is either
	// a tracer that has just left or a real refusal.
	maxUnexplained = 5
)

// seizeDenied is the kernel's answer both to a lack of permission and to a second tracer.
type seizeDenied struct {
	tid   procfs.PID
	cause error
}

func (e *seizeDenied) Error() string { return e.cause.Error() }

// tracerQueue waits, holding nothing, for other tracers to leave a process.
type tracerQueue struct {
	process     *Process
	since       time.Time
	strangerFor time.Duration
	unexplained int
}

// wait returns nil when it is worth trying again.
func (q *tracerQueue) wait(ctx context.Context, denied *seizeDenied) error {
	pid := q.process.pid
	rival, traced := tracerOf(denied.tid)
	if !traced {
		if q.unexplained++; q.unexplained > maxUnexplained {
			return refusal(pid, denied)
		}
		return q.sleep(ctx)
	}
	q.unexplained = 0
	for ; traced; rival, traced = tracerOf(denied.tid) {
		if time.Since(q.since) > jsaPatience || q.strangerFor > strangerPatience {
			if err := refusal(pid, denied.cause); errors.Is(err, target.ErrTraced) {
				return err
			}
			return tracedError(pid, rival)
		}
		before := time.Now()
		if err := q.sleep(ctx); err != nil {
			return err
		}
		if rival.Name != tracerName {
			q.strangerFor += time.Since(before)
		}
	}
	return nil
}

// sleep lasts a random time, so that two waiters do not keep colliding.
func (q *tracerQueue) sleep(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return q.process.interrupted(ctx)
	case <-time.After(rivalPoll/2 + rand.N(rivalPoll)):
		return nil
	}
}

// tracerOf returns the status of the thread that traces tid.
func tracerOf(tid procfs.PID) (rival procfs.ProcessStatus, traced bool) {
	status, err := procfs.Status(tid)
	if err != nil || status.Tracer == 0 {
		return rival, false
	}
	if rival, err = procfs.Status(status.Tracer); err != nil { // just gone, or hidden by hidepid
		rival.Process = status.Tracer
	}
	return rival, true
}

func tracedError(pid procfs.PID, rival procfs.ProcessStatus) error {
	kind := errors.Join(target.ErrAccess, target.ErrTraced)
	if leader, err := procfs.Status(rival.Process); err == nil {
		return target.Errorf(kind, "process %d is being traced by %q (pid %d): try again when that has detached", pid, leader.Name, rival.Process)
	}
	return target.Errorf(kind, "process %d is being traced by pid %d: try again when that has detached", pid, rival.Process)
}
