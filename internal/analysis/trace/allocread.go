package trace

import (
	"errors"
	"time"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/target"
)

// Reading is paid for in bytes copied. A trace starts with full credit, so that a short one reads enough.
const (
	maxCredit       = 256 << 20
	creditPerSecond = 32 << 20
	// creditForGaps is more, since no probe tells there when a program turns to other objects.
	creditForGaps = 192 << 20
	// creditShares spreads the credit over many batches of events.
	creditShares = 24
	// costOfRead is what the smallest stretch costs.
	costOfRead = 8 << 10
	// classesLast is for how long classes are remembered, since another can take the address of one that is unloaded.
	classesLast = time.Second
)

// stretchReader reads stretches from the running JVM, as many as its credit allows.
type stretchReader struct {
	session *Session
	threads *allocators

	// A batch of reads may bring credit down to floor.
	credit, floor, perSecond float64
	credited                 time.Duration

	objects *gc.StretchReader
	made    time.Duration
	// collections is the count that was last seen.
	collections uint64
	// reads counts the stretches that were read without an error.
	reads int
}

func newStretchReader(s *Session, threads *allocators, perSecond float64) *stretchReader {
	return &stretchReader{session: s, threads: threads, credit: maxCredit, perSecond: perSecond}
}

// nextBatch sets aside a share of the credit.
func (r *stretchReader) nextBatch() {
	now := r.session.Elapsed()
	r.credit, r.credited = min(maxCredit, r.credit+(now-r.credited).Seconds()*r.perSecond), now
	r.floor = max(0, r.credit-r.credit/creditShares)
}

// lastBatch gives full credit, for the last stretch of each thread.
func (r *stretchReader) lastBatch() { r.credit, r.floor = maxCredit, 0 }

func (r *stretchReader) spent() bool { return r.credit <= r.floor }

var errGone = errors.New("the stretch may have been reused")

// read returns, with an error, the objects that came before it.
func (r *stretchReader) read(s stretch) (mix, error) {
	if !r.isIntact(s) {
		return nil, errGone
	}
	if r.objects != nil && r.session.Elapsed()-r.made < classesLast {
		// This also fails on a class that was loaded into a page that the reader has seen before.
		if found, err := r.count(s); err == nil || !r.isIntact(s) {
			return found, err
		}
	}
	if err := r.renew(); err != nil {
		return nil, err
	}
	return r.count(s)
}

// isIntact is asked before a read only. To ask afterwards too would favour the stretches that are quick to read,
// and one that is overwritten meanwhile seldom ends with an object where it should.
func (r *stretchReader) isIntact(s stretch) bool {
	if s.collections < r.collections {
		return false
	}
	memory := r.session.reader()
	r.collections = r.threads.collections(memory)
	return r.collections == s.collections && memory.Err() == nil
}

func (r *stretchReader) renew() error {
	const costOfRenewing = 256 << 10
	r.credit -= costOfRenewing
	vm, err := r.session.VM()
	if err != nil {
		return err
	}
	// The thread has just written these very addresses, so even under ZGC it costs the JVM no memory to read them.
	r.objects, r.made = gc.New(vm.On(r.session.process)).NewStretchReader(), r.session.Elapsed()
	return nil
}

func (r *stretchReader) count(s stretch) (mix, error) {
	// Each array comes by itself, and a class's name is slow to look up.
	sums, before := map[*heap.Class]*[magnitudes]amount{}, r.objects.Copied
	err := r.objects.Count(target.Range{Start: s.start, End: s.start.Add(s.size)}, func(t heap.Tally) {
		bySize := sums[t.Class]
		if bySize == nil {
			bySize = new([magnitudes]amount)
			sums[t.Class] = bySize
		}
		sum := &bySize[magnitude(t.Bytes/target.Size(t.Instances))]
		*sum = sum.plus(amount{float64(t.Instances), float64(t.Bytes)})
	})
	found := mix{}
	for class, bySize := range sums {
		for i, sum := range bySize {
			if of := (shape{class.Name, i}); sum.count > 0 {
				found[of] = found[of].plus(sum)
			}
		}
	}
	r.credit -= float64(r.objects.Copied - before + costOfRead)
	if err == nil {
		r.reads++
	}
	return found, err
}
