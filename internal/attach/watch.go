package attach

import (
	"runtime"
	"time"

	"github.com/jsa-tools/jsa/internal/jvm/gc"
	"github.com/jsa-tools/jsa/target"
)

// gcWatch reads the collector's pause flag, without stopping the JVM.
type gcWatch struct {
	mem  target.Memory
	flag target.Address
}

func (s *Session) watchCollector() (gcWatch, error) {
	flag, err := gc.PauseFlag(s.vm)
	return gcWatch{s.source(), flag}, err
}

func (w gcWatch) collecting() (bool, error) {
	var flag [1]byte
	err := w.mem.Read(flag[:], w.flag)
	return flag[0] != 0, err
}

// CheckTimeForHeap refuses a walk that cannot end within the pause limit. It is for a job that
// learns only in the stop that it needs the whole heap.
func (s *Session) CheckTimeForHeap() error {
	if !s.IsLive() {
		return nil
	}
	if size, least := s.timeToRead(0); least > s.options.MaxPause {
		return target.Errorf(target.ErrTimeLimit, "reading %d MB of heap needs a pause of at least %v, and the limit is %v, so it was not begun",
			size>>20, least.Round(time.Millisecond), s.options.MaxPause)
	}
	return nil
}

// timeToRead returns the size of the used heap, or atLeast, and the least time in which all cores could
// copy that much, judged by a sample. The JVM keeps running, so a failed read only means no estimate.
func (s *Session) timeToRead(atLeast target.Size) (size target.Size, least time.Duration) {
	const sampleSize, samples = 256 << 10, 4
	v := s.view(s.process)
	used, _ := v.GC.Used()
	var largest target.Range
	size = max(target.TotalSize(used), atLeast)
	for _, r := range used {
		if r.Size() > largest.Size() {
			largest = r
		}
	}
	if largest.Size() < samples*sampleSize {
		return size, 0
	}
	buffer, best := make([]byte, sampleSize), time.Hour
	for i := range target.Size(samples) {
		start := time.Now()
		if v.VM.Target.Read(buffer, largest.Start.Add(i*sampleSize)) != nil {
			return size, 0
		}
		best = min(best, time.Since(start))
	}
	return size, best * time.Duration(size/sampleSize) / time.Duration(runtime.GOMAXPROCS(0))
}
