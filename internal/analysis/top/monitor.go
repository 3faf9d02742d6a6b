package top

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Monitor has no goroutine. Its caller waits for Due, and then calls Step.
type Monitor struct {
	jvm        *attach.Session
	meter      *cputime.Meter
	threads    *threadWatch
	collector  *collectorWatch
	throttling procfs.Throttling
	limit      target.Size
	limitAt    time.Time

	interval time.Duration
	end      time.Time
	timer    *time.Timer
}

// Start begins the first interval, which may be shorter than the others.
func Start(jvm *attach.Session, first, interval time.Duration) (*Monitor, error) {
	if !jvm.IsLive() {
		return nil, fmt.Errorf("%w, and top needs a running JVM: %w", attach.ErrNotLive, remedy.DumpStacks)
	}
	return attach.Peek(jvm, func(v *attach.View) (_ *Monitor, err error) {
		m := &Monitor{jvm: jvm, interval: interval}
		if m.meter, err = cputime.New(jvm); err != nil {
			return nil, err
		}
		if m.threads, err = watchThreads(v.VM); err != nil {
			return nil, err
		}
		if m.collector, err = watchCollector(v.VM); err != nil {
			return nil, err
		}
		_, err = m.read()
		m.end, m.timer = time.Now().Add(first), time.NewTimer(0)
		return m, err
	})
}

// Due fires many times in an interval, since the collector must be looked at in between.
func (m *Monitor) Due() <-chan time.Time { return m.timer.C }

// Step returns a reading if an interval is over, and else nil. It fails with target.ErrNotFound once the JVM has exited.
func (m *Monitor) Step() (*Reading, error) {
	// Uneven steps keep the looks from falling in with a rhythm of the collector.
	defer func() { m.timer.Reset(min(time.Until(m.end), m.collector.period()/2+rand.N(m.collector.period()))) }()
	if err := m.collector.glance(); err != nil || time.Now().Before(m.end) {
		return nil, err
	}
	if m.end = m.end.Add(m.interval); time.Until(m.end) < m.interval/2 {
		m.end = time.Now().Add(m.interval)
	}
	return m.read()
}

func (m *Monitor) read() (*Reading, error) {
	in, err := m.meter.Read()
	if err != nil {
		return nil, err
	}
	// A limit seldom changes, and costs more to read.
	const limitHolds = 30 * time.Second
	if time.Since(m.limitAt) > limitHolds {
		m.limit, m.limitAt = m.jvm.Account().Group.Limit, time.Now()
	}
	account, err := procfs.ReadOwnAccount(m.jvm.PID())
	if err != nil {
		return nil, err
	}
	r := &Reading{
		Time: time.Now().UTC().Truncate(time.Millisecond), Seconds: in.Elapsed.Round(time.Microsecond).Seconds(),
		CPUPercent: percent(in.Total, in.Elapsed), EndedCPU: percent(in.Ended, in.Elapsed), CPUByKind: map[cputime.Kind]float64{},
		RSS: account.RSS, Limit: m.limit, Quota: m.quota(),
		Counts: Counts{All: len(in.Threads), ByKind: map[cputime.Kind]int{}, ByState: map[string]int{}},
	}
	for _, kind := range cputime.Kinds {
		r.CPUByKind[kind], r.Counts.ByKind[kind] = percent(in.ByKind[kind], in.Elapsed), 0
	}
	r.Threads = m.threads.read(in)
	for _, t := range r.Threads {
		r.AllocRate += t.AllocRate
		if r.Counts.ByKind[t.Kind]++; t.State != "" {
			r.Counts.ByState[t.State]++
		}
	}
	if r.GC, r.Heap, err = m.collector.read(); err != nil {
		return nil, err
	}
	r.Alerts = r.alerts(m.collector.isFull(r.GC), m.halts())
	return r, nil
}

func (m *Monitor) halts() (halts []Alert) {
	if m.jvm.Suspended() {
		halts = append(halts, Suspended)
	}
	if m.jvm.Frozen() {
		halts = append(halts, Frozen)
	}
	return halts
}

func (m *Monitor) quota() Quota {
	before, now := m.throttling, procfs.ReadThrottling(m.jvm.PID())
	quota := Quota{Cores: now.Cores}
	if m.throttling = now; now.Cores == before.Cores && now.Throttled > before.Throttled && now.Periods > before.Periods {
		quota.ThrottledPercent = percent(now.Throttled-before.Throttled, now.Periods-before.Periods)
	}
	return quota
}

// percent has two decimals.
func percent[N ~int | ~int64 | ~uint64](part, whole N) float64 {
	return math.Round(1e4*float64(part)/float64(max(whole, 1))) / 100
}
