package ptrace

import (
	"bufio"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

const (
	roleVariable    = "JSA_PTRACE_TEST_ROLE"
	countingThreads = 4
	// self is the test program, even for a user who cannot enter its directory.
	self = "/proc/self/exe"
	// forever is a limit that no test should reach.
	forever = time.Minute
)

var counter atomic.Uint64

// The role "spill" keeps this word in a vector register, by multiplying it with one.
const spilled = 0x4009_21fb_5444_2d18

var one = 1.0

func init() {
	if os.Getenv(roleVariable) != "" {
		runtime.LockOSThread() // some roles need the main thread
	}
}

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		play(role)
	}
	os.Exit(m.Run())
}

// play is the child: it counts on several threads until its input is closed.
func play(role string) {
	// This fails, harmlessly, on a kernel without Yama.
	_ = unix.Prctl(unix.PR_SET_PTRACER, unix.PR_SET_PTRACER_ANY, 0, 0, 0)
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1))
		os.Exit(0)
	}()
	for range countingThreads {
		onNewThread(func() {
			for {
				counter.Add(1)
				nap(time.Millisecond)
			}
		})
	}
	page := os.Getpagesize()
	edge, err := unix.Mmap(-1, 0, 2*page, unix.PROT_READ, unix.MAP_PRIVATE|unix.MAP_ANON)
	must(err)
	must(unix.Mprotect(edge[page:], unix.PROT_NONE))
	prepare(role)
	fmt.Println(uintptr(unsafe.Pointer(&counter)), uintptr(unsafe.Pointer(&edge[page])))
	if role == "zombie leader" {
		_, _, _ = unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
	}
	select {}
}

func prepare(role string) {
	switch role {
	case "churn":
		go func() {
			for {
				onNewThread(func() { counter.Add(1) })
			}
		}()
	case "crowd":
		n, err := strconv.Atoi(os.Args[1])
		must(err)
		for range n {
			onNewThread(func() { select {} })
		}
	case "spill":
		onNewThread(func() {
			for x := math.Float64frombits(spilled); x != 0; {
				x *= one
			}
		})
	case "blocked":
		onNewThread(blockInVfork)
	case "undumpable":
		must(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	case "stop parent":
		p, err := Open(procfs.PID(os.Getppid()))
		must(err)
		s, err := p.Stop(context.Background(), forever, &Care{})
		must(err)
		s.Release()
	}
}

func onNewThread(f func()) {
	started := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		close(started)
		f()
	}()
	<-started
}

// blockInVfork sleeps uninterruptibly until the input is closed.
func blockInVfork() {
	var b [1]byte
	if pid, _, _ := syscall.RawSyscall(unix.SYS_CLONE, unix.CLONE_VFORK|uintptr(unix.SIGCHLD), 0, 0); pid == 0 {
		_, _, _ = syscall.RawSyscall(unix.SYS_READ, 0, uintptr(unsafe.Pointer(&b)), 1)
		_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

type child struct {
	*exec.Cmd
	pid     procfs.PID
	counter target.Address
	// hole is unreadable, and the page below it is readable.
	hole target.Address
}

func command(role string, args ...string) *exec.Cmd {
	cmd := exec.Command(self, args...)
	cmd.Env = append(os.Environ(), roleVariable+"="+role, "GOMAXPROCS=4", "GOGC=off")
	cmd.Stderr = os.Stderr
	return cmd
}

func start(t testing.TB, role string, args ...string) *child {
	t.Helper()
	cmd := command(role, args...)
	c, err := launch(t, cmd)
	check(t, err)
	return c
}

// launch waits for the child only at the end, as Wait would mistake a ptrace stop for its exit.
func launch(t testing.TB, cmd *exec.Cmd) (*child, error) {
	t.Helper()
	_, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	c := &child{Cmd: cmd, pid: procfs.PID(cmd.Process.Pid)}
	_, err = fmt.Fscan(bufio.NewReader(out), &c.counter, &c.hole)
	check(t, err)
	return c, nil
}

func (c *child) open(t testing.TB) *Process {
	t.Helper()
	p, err := Open(c.pid)
	check(t, err)
	t.Cleanup(func() { check(t, p.Close()) })
	return p
}

func (c *child) count(t testing.TB, mem target.Memory) uint64 {
	t.Helper()
	var word [8]byte
	check(t, mem.Read(word[:], c.counter))
	return binary.LittleEndian.Uint64(word[:])
}

func (c *child) expectRunning(t testing.TB, p *Process) {
	t.Helper()
	before := c.count(t, p)
	eventually(t, "the child counts on", func() bool { return c.count(t, p) > before })
}

func (c *child) expectStill(t testing.TB, mem target.Memory) {
	t.Helper()
	before := c.count(t, mem)
	time.Sleep(20 * time.Millisecond)
	if after := c.count(t, mem); after != before {
		t.Fatalf("the child counted from %d to %d", before, after)
	}
}

// census counts the child's threads that satisfy match, and all of them.
func (c *child) census(t testing.TB, match func(procfs.ProcessStatus) bool) (matching, all int) {
	t.Helper()
	tids, err := procfs.Threads(c.pid)
	check(t, err)
	for _, tid := range tids {
		if status, err := procfs.Status(tid); err == nil {
			all++
			if match(status) {
				matching++
			}
		}
	}
	return matching, all
}

func inState(state procfs.State) func(procfs.ProcessStatus) bool {
	return func(s procfs.ProcessStatus) bool { return s.State == state }
}

func (c *child) expectUntraced(t testing.TB) {
	t.Helper()
	if n, _ := c.census(t, func(s procfs.ProcessStatus) bool { return s.Tracer != 0 }); n > 0 {
		t.Fatalf("%d threads are still traced", n)
	}
}

func stop(t testing.TB, p *Process) *Stop {
	t.Helper()
	s, err := p.Stop(context.Background(), forever, &Care{})
	check(t, err)
	t.Cleanup(func() { s.Release() })
	return s
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
