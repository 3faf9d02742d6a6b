package profile

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
)

// inKernel is the stack of the time that a thread has run in the kernel, where that may not be sampled.
var inKernel = []stackfile.Frame{{Function: "[in the kernel]", Kind: stackfile.Mark}}

// addSystemTime takes that time from the scheduler's records. It returns that of all threads that are still alive, whether they count or not.
func (l *listener) addSystemTime(account Account) (all time.Duration) {
	after, _ := procfs.ThreadUsage(l.pid) // what cannot be read is reported as unsampled
	spent := func(id int) time.Duration { return max(0, after[id].System-l.usage[id].System) }
	for id := range after {
		all += spent(id)
	}
	added := 0
	for _, t := range account.Threads {
		if weight := int((spent(t.NativeID) + rand.N(l.period())) / l.period()); l.shows(t.Kind) && l.add(t.Name, inKernel, weight) {
			added += weight
		}
	}
	if float64(added) > toleratedLoss*float64(l.result.Samples) {
		l.view.Warn(fmt.Sprintf("%d of %d samples are %s and have no stack, since kernel.perf_event_paranoid lets only root sample there: %v",
			added, l.result.Samples, inKernel[0].Function, remedy.StopThreads))
	}
	return all
}
