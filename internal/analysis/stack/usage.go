package stack

import "github.com/jsa-tools/jsa/procfs"

// Usage is the kernel's account of a thread, read just after the release. A file has none.
type Usage struct {
	CPUMillis      float64 `json:"cpu_ms"`
	ElapsedSeconds float64 `json:"elapsed_s"`
	Nice           int     `json:"nice"`
}

func (d *Dump) readUsage(pid procfs.PID) {
	// The stacks stand without it, should the JVM have exited since.
	all, _ := procfs.ThreadUsage(pid)
	d.Usage = map[int]Usage{}
	add := func(id int) {
		if u, found := all[id]; found {
			d.Usage[id] = Usage{float64(u.CPU.Microseconds()) / 1000, float64(u.Age.Milliseconds()) / 1000, u.Nice}
		}
	}
	for _, t := range d.Threads {
		add(t.NativeID)
	}
	for _, t := range d.VMThreads {
		add(t.NativeID)
	}
}
