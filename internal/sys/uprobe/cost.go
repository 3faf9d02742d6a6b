package uprobe

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// trap is how the kernel gets past a probe, which decides most of its cost.
type trap int

const (
	// The kernel does the work of a nop or a push itself, and single-steps nearly all else.
	nopTrap trap = iota
	pushTrap
	stepTrap
	returnTrap
	trapKinds
)

func (f *File) trapAt(site Site) trap {
	const rexB, firstPush, lastPush = 0x41, 0x50, 0x57
	var code [2]byte
	_, _ = f.file.ReadAt(code[:], int64(site.Offset)) // what cannot be read counts as the dearest
	isPush := func(op byte) bool { return op >= firstPush && op <= lastPush }
	switch {
	case site.Return:
		return returnTrap
	case code[0] == nop:
		return nopTrap
	case isPush(code[0]), code[0] == rexB && isPush(code[1]):
		return pushTrap
	}
	return stepTrap
}

// assumedCosts is from a virtual machine, where a trap is dear.
var assumedCosts = [trapKinds]time.Duration{time.Microsecond, time.Microsecond, 12 * time.Microsecond, 2 * time.Microsecond}

// Meter adds up what the probes cost the traced threads. A probe cannot time its own trap, so each firing is
// charged what the same kind of instruction takes in this process.
type Meter struct {
	// Unmeasured is why the costs are assumed, if they are.
	Unmeasured     error
	costs          [trapKinds]time.Duration
	firings, nanos Counter
}

// NewMeter measures the costs, and charges all that is attached from now on.
func (t *Tracer) NewMeter() (m *Meter, err error) {
	m = &Meter{}
	if m.costs, m.Unmeasured = measureTraps(); m.Unmeasured != nil {
		m.costs = assumedCosts
	}
	if m.firings, err = t.NewCounter(); err != nil {
		return nil, err
	}
	if m.nanos, err = t.NewCounter(); err != nil {
		return nil, err
	}
	t.meter = m
	return m, nil
}

// NoteCost is that of one firing of a note.
func (m *Meter) NoteCost() time.Duration { return m.costs[nopTrap] }

// Spent returns how often probes have fired, and what that has cost.
func (m *Meter) Spent() (firings uint64, cost time.Duration, err error) {
	firings, firingsErr := m.firings.Value()
	nanos, nanosErr := m.nanos.Value()
	return firings, time.Duration(nanos), errors.Join(firingsErr, nanosErr)
}

func (m *Meter) charge(file *File, sites []Site) asm.Instructions {
	return slices.Concat(m.firings.Increment(),
		PerSite("uprobe.charge", len(sites), func(i int) asm.Instructions { return m.nanos.add(int32(m.costs[file.trapAt(sites[i])])) }),
		asm.Instructions{asm.Mov.Reg(asm.R1, asm.R6)})
}

// measureTraps probes functions of this very process that nothing else calls.
func measureTraps() (costs [trapKinds]time.Duration, err error) {
	self := procfs.PID(os.Getpid())
	program, err := os.Open("/proc/self/exe")
	if err != nil {
		return costs, err
	}
	file, err := newFile(program)
	if err != nil {
		return costs, err
	}
	defer func() { _ = file.Close() }()
	var functions [trapKinds]uintptr
	samples(&functions)
	points := make([]Point, trapKinds)
	for kind, function := range functions {
		if points[kind].Site, err = ownSite(self, target.Address(function)); err != nil {
			return costs, err
		}
	}
	points[returnTrap].Site.Return = true
	t, err := NewTracer(self)
	if err != nil {
		return costs, err
	}
	// The kernel takes its time to remove probes.
	defer func() { go t.Close() }()
	// Where returns cannot be probed, the traced process's mostly cannot either.
	if costs = assumedCosts; !t.CanProbeReturns() {
		points = points[:returnTrap]
	}
	stream, err := t.Listen(file, points, Options{Buffer: 256 << 10})
	if err != nil {
		return costs, err
	}
	for kind := range points {
		costs[kind] = timeCalls(functions[kind])
	}
	if len(points) > int(returnTrap) {
		// A return is probed by way of the entry, which is charged by itself.
		costs[returnTrap] = max(0, costs[returnTrap]-costs[nopTrap])
	}
	if fired, err := stream.Drain(func(Event) {}); err != nil || fired != len(points)*batches*batchCalls {
		return costs, errors.Join(fmt.Errorf("its own probes fired %d times, not %d", fired, len(points)*batches*batchCalls), err)
	}
	return costs, nil
}

func ownSite(self procfs.PID, a target.Address) (Site, error) {
	for m, err := range procfs.EachMapping(self) {
		if err != nil || m.Contains(a) {
			return Site{Offset: m.Offset + a.Sub(m.Start)}, err
		}
	}
	return Site{}, os.ErrNotExist
}

const batches, batchCalls = 7, 32

// timeCalls takes the median of some batches, in the thread's own CPU time, so that a loaded machine does not count.
func timeCalls(function uintptr) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var times [batches]time.Duration
	for i := range times {
		began := clock(unix.CLOCK_THREAD_CPUTIME_ID)
		repeat(function, batchCalls)
		times[i] = (clock(unix.CLOCK_THREAD_CPUTIME_ID) - began) / batchCalls
	}
	slices.Sort(times[:])
	return times[batches/2]
}
