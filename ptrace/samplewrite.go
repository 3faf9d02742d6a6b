package ptrace

import "time"

// A thread that is in a write is sampled as it runs. Each further try is another chance to find it
// in one, which would make writes seem dearer than they are. So the first try alone decides whether
// a sample is of a write, and the later steps are repeated until they agree with it.
const (
	sampleTries = 16
	// A nap for betweenTries takes an eighth of that, and lets the thread get to some other place.
	betweenTries = 400 * time.Microsecond
)

func (s subject) mayBeWriting() bool {
	activity := s.activity()
	return activity.minds() || activity == Unknown && s.blocks()
}

// sampleWrite looks at a thread that was just seen in a write, without stopping it.
func (t *turn) sampleWrite(thread subject, visit func(Sample) error) {
	const patience = time.Millisecond
	for began := time.Now(); ; {
		sample := Sample{Memory: thread.mem, InCall: true}
		if verdict, asleep := thread.examine(Writing); verdict == leaveAsleep {
			sample = thread.asleep(asleep)
		} else {
			sample.Asleep = asleep != nil
		}
		if visit(sample) == nil || time.Since(began) > patience {
			break
		}
		for !thread.mayBeWriting() && time.Since(began) < patience {
			nap(0)
		}
	}
	if !t.studied[thread.Thread] {
		t.studied[thread.Thread], t.writers = true, append(t.writers, thread)
	}
}

// spare is false if the thread may be interrupted at this instant. Otherwise it has looked at it without a stop.
func (t *turn) spare(thread subject, visit func(Sample) error) bool {
	for range sampleTries {
		switch verdict, asleep := thread.judge(false); verdict {
		case interrupt, stranger:
			return false
		case leaveAsleep:
			if visit(thread.asleep(asleep)) == nil {
				return true
			}
		case lookAgain:
			nap(betweenTries)
		}
	}
	t.sampleWrite(thread, visit)
	return true
}

func (s subject) asleep(asleep *sleeper) Sample {
	return Sample{Asleep: true, Registers: asleep.registers(s.mem.process.arch), Memory: sleeperMemory{s.mem, asleep}}
}
