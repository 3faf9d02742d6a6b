package uprobe

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Site is an instruction of a file.
type Site struct {
	Offset target.Size
	// Return makes the probe fire when the function that starts here returns. The kernel replaces the
	// return address for that, which crashes a program that walks its own stack through this frame.
	Return bool
}

// Tracer owns the probes and maps for one process. All of them go when it is closed, or when this process dies.
type Tracer struct {
	pid   procfs.PID
	pidfd int
	// innerPID is the process's id in its own pid namespace.
	innerPID  int
	namespace unix.Stat_t
	kernel    kernel
	links     []link.Link
	owned     []io.Closer
	meter     *Meter
}

// NewTracer prepares to trace a process, which need not have mapped any probed file yet.
func NewTracer(pid procfs.PID) (*Tracer, error) {
	// To the kernel, 0 and -1 mean every process.
	if pid <= 0 {
		return nil, target.Errorf(target.ErrNotFound, "no process has pid %d", pid)
	}
	if err := Check(); err != nil {
		return nil, err
	}
	status, err := procfs.Status(pid)
	if err != nil {
		return nil, err
	}
	t := &Tracer{pid: pid, innerPID: int(pid), kernel: runningKernel()}
	if ids := status.NamespaceIDs; len(ids) > 0 {
		t.innerPID = ids[len(ids)-1]
	}
	if err := unix.Stat(pid.Path("ns/pid"), &t.namespace); errors.Is(err, unix.EACCES) {
		return nil, target.Errorf(target.ErrAccess, "process %d is another user's: %w", pid, remedy.BeRoot)
	} else if err != nil {
		return nil, target.Errorf(target.ErrNotFound, "process %d has exited", pid)
	}
	if t.pidfd, err = unix.PidfdOpen(int(pid), 0); err != nil {
		return nil, target.Errorf(target.ErrNotFound, "cannot watch process %d: %w", pid, err)
	}
	return t, nil
}

// Mechanism returns how programs are attached on this kernel.
func (t *Tracer) Mechanism() Mechanism { return t.kernel.mechanism() }

// Exited reports whether the process has ended.
func (t *Tracer) Exited() bool {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(t.pidfd), Events: unix.POLLIN}}, 0)
	return n > 0
}

// NewMap makes a map that lives until Close.
func (t *Tracer) NewMap(spec *ebpf.MapSpec) (*ebpf.Map, error) {
	m, err := ebpf.NewMap(spec)
	if err != nil {
		return nil, explain("make a BPF map", err)
	}
	t.owned = append(t.owned, m)
	return m, nil
}

// CanProbeReturns reports whether Attach accepts a site with Return.
func (t *Tracer) CanProbeReturns() bool {
	if !t.kernel.returnsBreakSeccomp() {
		return true
	}
	credentials, err := procfs.CredentialsOf(t.pid)
	return err == nil && !credentials.Seccomp
}

// Attach runs a program at each site, in every thread of the process and in no other process. The program gets
// the context in R1 and R6, and asm.FnGetAttachCookie gives it the index of the site. It must return 0.
func (t *Tracer) Attach(file *File, sites []Site, code asm.Instructions) error {
	if slices.ContainsFunc(sites, func(s Site) bool { return s.Return }) && !t.CanProbeReturns() {
		return errors.New("this trace needs a return probe, which on this kernel can crash a process under seccomp: Linux 6.12.14 and 6.13.3 mend that")
	}
	// The kernel keeps the helpers that read memory for programs under a licence that fits its own.
	spec := &ebpf.ProgramSpec{Name: "jsa", Type: ebpf.Kprobe, License: "Dual MIT/GPL", Instructions: asm.Instructions{asm.Mov.Reg(asm.R6, asm.R1)}}
	attach := t.attachMulti
	if t.Mechanism() == Multi {
		spec.AttachType = ebpf.AttachTraceUprobeMulti
	} else {
		attach = t.attachEach
		spec.Instructions = append(spec.Instructions, t.onlyThisProcess()...)
	}
	if t.meter != nil {
		spec.Instructions = append(spec.Instructions, t.meter.charge(file, sites)...)
	}
	spec.Instructions = append(spec.Instructions, code...)
	program, err := ebpf.NewProgram(spec)
	if err != nil {
		return explain("load a BPF program", err)
	}
	t.owned = append(t.owned, program)
	executable, err := link.OpenExecutable(fmt.Sprintf("/proc/self/fd/%d", file.file.Fd()))
	if err == nil {
		err = attach(executable, sites, program)
	}
	// This also shows that the pid has not passed to another process.
	if t.Exited() {
		t.Detach()
		return target.Errorf(target.ErrNotFound, "process %d has exited", t.pid)
	}
	if err != nil {
		return explain("place a uprobe", err)
	}
	return nil
}

func (t *Tracer) attachMulti(executable *link.Executable, sites []Site, program *ebpf.Program) error {
	for _, returns := range []bool{true, false} {
		options := &link.UprobeMultiOptions{PID: uint32(t.pid)}
		for i, site := range sites {
			if site.Return == returns {
				options.Addresses, options.Cookies = append(options.Addresses, uint64(site.Offset)), append(options.Cookies, uint64(i))
			}
		}
		if len(options.Addresses) == 0 {
			continue
		}
		attach := executable.UprobeMulti
		if returns {
			attach = executable.UretprobeMulti
		}
		l, err := attach(nil, program, options)
		if err != nil {
			return err
		}
		t.links = append(t.links, l)
	}
	return nil
}

func (t *Tracer) attachEach(executable *link.Executable, sites []Site, program *ebpf.Program) error {
	for i, site := range sites {
		attach := executable.Uprobe
		if site.Return {
			attach = executable.Uretprobe
		}
		l, err := attach("jsa", program, &link.UprobeOptions{Address: uint64(site.Offset), PID: int(t.pid), Cookie: uint64(i)})
		if err != nil {
			return err
		}
		t.links = append(t.links, l)
	}
	return nil
}

// onlyThisProcess ends a program in any other process. A perf event's own filter is not applied to
// returns, so it lets in those of a process in which somebody else probes the same function.
func (t *Tracer) onlyThisProcess() asm.Instructions {
	const processID, ours = -Scratch + 4, "uprobe.ours"
	return append(t.threadID(asm.R0),
		asm.LoadMem(asm.R0, asm.RFP, processID, asm.Word),
		asm.JEq.Imm(asm.R0, int32(t.innerPID), ours),
		asm.Mov.Imm(asm.R0, 0), asm.Return(),
		asm.Mov.Reg(asm.R1, asm.R6).WithSymbol(ours))
}

// Detach removes every probe. Maps can still be read.
func (t *Tracer) Detach() {
	// The kernel waits for a grace period after each, and some of those can overlap.
	var closing sync.WaitGroup
	for _, l := range t.links {
		closing.Go(func() { _ = l.Close() })
	}
	closing.Wait()
	t.links = nil
}

// Close detaches, and frees the maps and programs.
func (t *Tracer) Close() {
	t.Detach()
	for _, c := range slices.Backward(t.owned) {
		_ = c.Close()
	}
	_ = unix.Close(t.pidfd)
}
