// Package guest runs a package's Go tests as root inside a Debian kernel under QEMU, where they may
// change any setting. The machine is emulated in software, has no network device and no disk, and
// needs no privilege. The host needs QEMU, and apt with Debian's sources.
//
//	guest.Machine{Files: map[string]string{"/usr/local/bin/jsa": jsa}}.Test(t, "./internal/testing/vmtest/inside")
package guest

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Arch is an architecture, by the name that both Go and Debian give it.
type Arch string

// The architectures that can be booted.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
)

// I386 is Debian's name for 32-bit x86. It is not booted, since an amd64 host runs its programs: see Unpack.
const I386 Arch = "i386"

var boards = map[Arch]struct {
	qemu    []string
	console string
}{
	AMD64: {[]string{"qemu-system-x86_64", "-cpu", "Nehalem"}, "ttyS0"},
	ARM64: {[]string{"qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72"}, "ttyAMA0"},
}

// Machine describes a guest. The zero value is an amd64 one with busybox and the libraries of a JVM.
type Machine struct {
	Arch Arch
	// Kernel is a Debian kernel package, or a metapackage for one. The default is linux-image-cloud-ARCH.
	// Only the kernel's image is used, not its modules.
	Kernel string
	// Packages are unpacked in the guest. Their dependencies are not followed, and their scripts are not run.
	Packages []string
	// Files maps paths in the guest to files or directory trees of the host.
	Files map[string]string
	// Results, if set, is a directory of the host that gets the files which the tests leave in the guest's Results.
	Results string
}

var basePackages = []string{"busybox-static", "libc6", "libgcc-s1", "libstdc++6", "zlib1g"}

const (
	// marker is on the kernel's command line.
	marker = "jsa_guest=1"
	// passed is the last line of ./init if the tests have passed.
	passed = "guest: the tests passed"
	// patience is there to catch a hang.
	patience = 8 * time.Minute
)

// Inside reports whether this process runs in a guest. Tests that change the system must check it first.
func Inside() bool {
	line, _ := os.ReadFile("/proc/cmdline")
	return slices.Contains(strings.Fields(string(line)), marker)
}

// Test boots the machine and runs the tests of pkg, a path from the module's root, with flags such as
// -test.run=Name. The guest's console goes to the test's output.
func (m Machine) Test(t testing.TB, pkg string, flags ...string) {
	t.Helper()
	m.Arch = m.arch()
	board, known := boards[m.Arch]
	if !known {
		t.Fatalf("no guest has the architecture %q", m.Arch)
	}
	if _, err := exec.LookPath(board.qemu[0]); err != nil {
		t.Fatalf("install QEMU (Debian's qemu-system-x86 or qemu-system-arm): %v", err)
	}
	kernel, err := m.Arch.kernel(cmp.Or(m.Kernel, "linux-image-cloud-"+string(m.Arch)))
	check(t, err)
	image := m.image(t, pkg, flags)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	qemu := exec.CommandContext(ctx, board.qemu[0], slices.Concat(board.qemu[1:], []string{
		"-accel", "tcg", "-smp", "1", "-m", "1536", "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", kernel, "-initrd", image,
		"-append", "console=" + board.console + " loglevel=3 panic=-1 mitigations=off cryptomgr.notests no_timer_check " + marker,
	})...)
	archive := filepath.Join(t.TempDir(), "results")
	if m.Results != "" {
		qemu.Args = append(qemu.Args, resultsDevice(archive)...)
	}
	var console bytes.Buffer
	qemu.Stdout = io.MultiWriter(&console, t.Output())
	qemu.Stderr = qemu.Stdout
	check(t, qemu.Run())
	if m.Results != "" {
		check(t, unpack(archive, m.Results))
	}
	if !strings.Contains(console.String(), passed) || strings.Contains(console.String(), "no tests to run") {
		t.Fatal("the tests in the guest did not pass")
	}
}

func (m Machine) arch() Arch { return cmp.Or(m.Arch, AMD64) }

// Build builds a main package for the machine, and returns the program.
func (m Machine) Build(t testing.TB, pkg string) string {
	t.Helper()
	return m.compile(t, pkg, "build")
}

func (m Machine) compile(t testing.TB, pkg string, verb ...string) string {
	t.Helper()
	module, err := output(exec.Command("go", "env", "GOMOD"))
	check(t, err)
	program := filepath.Join(t.TempDir(), "program")
	cmd := exec.Command("go", append(verb, "-buildvcs=false", "-ldflags=-w", "-o", program, pkg)...)
	cmd.Dir, cmd.Env = filepath.Dir(strings.TrimSpace(module)), append(os.Environ(), "CGO_ENABLED=0", "GOARCH="+string(m.arch()))
	_, err = output(cmd)
	check(t, err)
	return program
}

func (m Machine) image(t testing.TB, pkg string, flags []string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "initramfs"))
	check(t, err)
	defer file.Close()
	image := newInitramfs(file)
	for _, name := range slices.Concat(basePackages, m.Packages) {
		contents, err := m.Arch.contents(name)
		check(t, err)
		check(t, image.addTar(contents))
	}
	for inside, outside := range m.Files {
		check(t, image.addTree(inside, outside))
	}
	check(t, image.addTree("/init", m.Build(t, "./internal/testing/guest/init")))
	check(t, image.addTree("/tests", m.compile(t, pkg, "test", "-c")))
	image.add("/tests.flags", regular|0o644, []byte(strings.Join(append([]string{"-test.v"}, flags...), "\n")))
	check(t, image.close())
	return file.Name()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
