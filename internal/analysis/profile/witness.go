package profile

import (
	"time"

	"github.com/jsa-tools/jsa/procfs"
)

// longRun is in periods.
const longRun = 10

// witness is a thread that was watched from the start. Once it has run for long, only a timer that skips keeps it from its samples.
type witness struct {
	began, ran time.Duration
	samples    int
}

// sampledClock is the time of a thread in which it can be sampled.
func (l *listener) sampledClock(thread procfs.PID) (time.Duration, error) {
	var unseen time.Duration
	if !l.events.SeesKernel() {
		unseen = l.clocks.System(thread)
	}
	clock, err := l.clocks.Thread(thread)
	return clock - unseen, err
}

func (l *listener) callWitnesses() {
	l.witnesses = map[procfs.PID]*witness{}
	for _, thread := range l.events.Covered() {
		if clock, err := l.sampledClock(thread); err == nil {
			l.witnesses[thread] = &witness{began: clock}
		}
	}
}

func (l *listener) hearWitnesses() {
	for thread, w := range l.witnesses {
		if clock, err := l.sampledClock(thread); err == nil {
			w.ran = clock - w.began
		}
	}
}

// timePerSample is the CPU time that has passed for each sample, or 0 if too little has to tell. It is above the period where a
// virtual machine counts the time in which it waits for its host as that of the thread. That thins the samples, but hides no thread.
func timePerSample(witnesses map[procfs.PID]*witness, period time.Duration) time.Duration {
	const enough = 30
	var ran, samples time.Duration
	for _, w := range witnesses {
		if w.ran >= longRun*period {
			ran, samples = ran+w.ran, samples+time.Duration(w.samples)
		}
	}
	if samples < enough {
		return 0
	}
	return ran / samples
}

// tooThin is the unsampled time of the threads that ran little. A thread is not sampled in its first millisecond on each processor.
func tooThin(witnesses map[procfs.PID]*witness, period time.Duration) (unseen time.Duration) {
	for _, w := range witnesses {
		if w.ran > 0 && w.ran < longRun*period {
			unseen += w.ran - time.Duration(w.samples)*period
		}
	}
	return max(unseen, 0)
}
