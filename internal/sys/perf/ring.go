package perf

import (
	"errors"
	"fmt"
	"math/bits"
	"os"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
)

const (
	// A record has at most 64 KB. It takes its full room in a ring, but the copying ends with the stack's mapping.
	largeStack, smallStack = 63 << 10, 31 << 10
	// Any user may lock smallestRing for each processor.
	smallestRing, roomyRing, largestRing, allRings = 512 << 10, 1 << 20, 16 << 20, 64 << 20
	// ringTime is how long a ring should last, since the reader may wait for a processor like any other thread.
	ringTime = 500 * time.Millisecond
)

// ring holds the records of one processor.
type ring struct {
	cpu, fd int
	mapping []byte
	// joined is for a record that wraps around.
	joined []byte
}

// mapRings takes the largest rings that are of use and may be locked.
func (s *Sampler) mapRings(thread procfs.PID, cpus []int) (err error) {
	wanted := min(max(2*largeStack*int(ringTime/s.period), roomyRing), largestRing, allRings/len(cpus))
	for size := max(1<<bits.Len(uint(wanted))/2, smallestRing); size >= smallestRing; size /= 2 {
		if err = s.mapRingsOf(size, thread, cpus); err == nil {
			if size >= roomyRing {
				s.attr.Sample_stack_user = largeStack
			}
			return nil
		}
		for _, r := range s.rings {
			r.close()
		}
		s.rings = nil
	}
	return fmt.Errorf("no memory could be locked for perf events (%w)", err)
}

func (s *Sampler) mapRingsOf(size int, thread procfs.PID, cpus []int) error {
	// A ring belongs to an event. This one never fires.
	holder := unix.PerfEventAttr{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_DUMMY, Size: s.attr.Size, Bits: unix.PerfBitDisabled | unix.PerfBitExcludeKernel}
	for _, cpu := range cpus {
		fd, err := open(holder, thread, cpu)
		if err != nil {
			return err
		}
		mapping, err := unix.Mmap(fd, 0, os.Getpagesize()+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return errors.Join(err, unix.Close(fd))
		}
		s.rings = append(s.rings, &ring{cpu: cpu, fd: fd, mapping: mapping})
	}
	return nil
}

// drain passes on the records that are waiting, and returns how full the ring was, from 0 to 1.
func (r *ring) drain(handle func(kind uint32, body []byte)) (filled float64) {
	const headerSize = 8
	control, data := (*unix.PerfEventMmapPage)(unsafe.Pointer(&r.mapping[0])), r.mapping[os.Getpagesize():]
	head, tail, size := atomic.LoadUint64(&control.Data_head), control.Data_tail, uint64(len(data))
	filled = float64(head-tail) / float64(size)
	for tail < head {
		record := data[tail%size:]
		kind, length := order.Uint32(record), int(order.Uint16(record[6:]))
		if length < headerSize {
			break
		}
		if length > len(record) {
			r.joined = append(append(r.joined[:0], record...), data[:length-len(record)]...)
			record = r.joined
		}
		handle(kind, record[headerSize:length])
		tail += uint64(length)
	}
	atomic.StoreUint64(&control.Data_tail, head)
	return filled
}

func (r *ring) close() {
	_ = unix.Munmap(r.mapping)
	_ = unix.Close(r.fd)
}
