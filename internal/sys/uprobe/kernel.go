package uprobe

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Mechanism is the way in which programs are attached.
type Mechanism string

const (
	// Multi attaches any number of sites at once.
	Multi Mechanism = "uprobe_multi"
	// PerfEvents takes one event for each site, and some 50 ms to remove each.
	PerfEvents Mechanism = "perf_event"
)

// kernel is a release of Linux: major, minor and patch.
type kernel [3]int

func parseKernel(release string) (k kernel) {
	_, _ = fmt.Sscanf(release, "%d.%d.%d", &k[0], &k[1], &k[2]) // the patch may be missing
	return k
}

func runningKernel() kernel {
	var name unix.Utsname
	_ = unix.Uname(&name) // it fails only on a bad pointer
	return parseKernel(unix.ByteSliceToString(name.Release[:]))
}

func (k kernel) before(other kernel) bool { return slices.Compare(k[:], other[:]) < 0 }

// mechanism goes by the release, because the fault to avoid is silent: uprobe_multi came in 6.6,
// but until 6.10 its filter let only a process's first thread through.
func (k kernel) mechanism() Mechanism {
	if k.before(kernel{6, 10}) {
		return PerfEvents
	}
	return Multi
}

// returnsBreakSeccomp reports whether a return probe makes a system call that a seccomp filter
// sees. A container's filter refuses it, and the process crashes.
func (k kernel) returnsBreakSeccomp() bool {
	return !k.before(kernel{6, 11}) && k.before(kernel{6, 12, 14}) || !k.before(kernel{6, 13}) && k.before(kernel{6, 13, 3})
}

// Check says why this process cannot trace, if that can be told beforehand. Missing capabilities are a target.ErrAccess.
func Check() error {
	self, err := procfs.CredentialsOf(procfs.PID(os.Getpid()))
	if err != nil {
		return err
	}
	return check(target.Arch(runtime.GOARCH), runningKernel(), self.Effective)
}

func check(arch target.Arch, k kernel, has procfs.Capabilities) error {
	switch {
	case arch != target.AMD64:
		return fmt.Errorf("tracing works only on x86-64, and this is %s", arch)
	case k.before(kernel{5, 15}):
		// That brought the cookies by which a program tells its sites apart.
		return target.Errorf(target.ErrAccess, "tracing needs Linux 5.15 or later, and this is %d.%d", k[0], k[1])
	case has.Has(unix.CAP_SYS_ADMIN):
		return nil
	case k.mechanism() == PerfEvents:
		return target.Errorf(target.ErrAccess, "tracing needs CAP_SYS_ADMIN before Linux 6.10: %w", remedy.BeRoot)
	case !has.Has(unix.CAP_BPF) || !has.Has(unix.CAP_PERFMON):
		return target.Errorf(target.ErrAccess, "tracing needs CAP_BPF and CAP_PERFMON, or CAP_SYS_ADMIN: %w", remedy.BeRoot)
	}
	return nil
}

// explain words a failure of the kernel's, once Check has passed.
func explain(doing string, err error) error {
	var verifier *ebpf.VerifierError
	switch {
	case errors.As(err, &verifier) && len(verifier.Log) > 0:
		return fmt.Errorf("the kernel rejected a BPF program (kernel lockdown does that): %w", err)
	case errors.Is(err, os.ErrPermission):
		return target.Errorf(target.ErrAccess, "the kernel refused to %s: the capabilities must be the host's, not a user namespace's, "+
			"and seccomp and security modules must allow bpf and perf_event_open", doing)
	case errors.Is(err, ebpf.ErrNotSupported), errors.Is(err, unix.ENOSYS), errors.Is(err, unix.EOPNOTSUPP):
		return target.Errorf(target.ErrAccess, "this kernel cannot %s: it needs CONFIG_BPF_EVENTS and CONFIG_UPROBE_EVENTS (%s)", doing, err.Error())
	}
	return fmt.Errorf("cannot %s: %w", doing, err)
}
