package ptrace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got error %q, want one line with %q that matches %q", err, text, kind)
	}
}

func TestOpenNamesTheProcessOfAThread(t *testing.T) {
	c := start(t, "count")
	tids, err := procfs.Threads(c.pid)
	check(t, err)
	_, err = Open(tids[1])
	expectError(t, err, target.ErrNotFound, fmt.Sprintf("%d is a thread of process %d: use that pid", tids[1], c.pid))
}

func TestExitedProcessIsNotFound(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	expectGone := func(openMessage string) {
		t.Helper()
		_, err := Open(c.pid)
		expectError(t, err, target.ErrNotFound, openMessage)
		expectError(t, p.Read(make([]byte, 8), c.counter), target.ErrNotFound, "exited")
		_, err = p.Mappings()
		expectError(t, err, target.ErrNotFound, "exited")
		_, err = p.Threads()
		expectError(t, err, target.ErrNotFound, "exited")
		_, err = p.Stop(context.Background(), forever, &Care{})
		expectError(t, err, target.ErrNotFound, "exited")
	}
	check(t, c.Process.Kill())
	check(t, unix.Waitid(unix.P_PID, int(c.pid), new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
	expectGone("zombie")
	_ = c.Wait()
	expectGone("no process has pid")
}

func TestReusedPidIsLeftAlone(t *testing.T) {
	old, heir := start(t, "count"), start(t, "count")
	p := old.open(t)
	check(t, old.Process.Kill())
	_ = old.Wait()
	// To p, this is the same as the kernel giving the old number to the heir.
	p.pid = heir.pid
	p.witness.Store(newTask(heir.pid))

	expectError(t, p.Read(make([]byte, 8), heir.counter), target.ErrNotFound, "exited")
	_, err := p.Stop(context.Background(), forever, &Care{})
	expectError(t, err, target.ErrNotFound, "exited")
	if p.Paused() != 0 {
		t.Errorf("the heir was paused for %v", p.Paused())
	}
}

func TestRefusedAccess(t *testing.T) {
	if os.Geteuid() == 0 {
		rerunAsNobody(t) // root is not refused
		return
	}
	_, err := Open(start(t, "undumpable").pid)
	expectError(t, err, target.ErrAccess, "refused")
}

func rerunAsNobody(t *testing.T) {
	const nobody = 65534
	cmd := exec.Command(self, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EINVAL) {
		t.Skipf("this root cannot become another user: %v", err)
	}
	if err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Errorf("as another user: %v\n%s", err, out)
	}
}

func TestReadNamesTheUnreadableAddress(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	check(t, p.Read(make([]byte, 8), c.hole-8))
	check(t, p.Read(nil, 0))
	for _, from := range []target.Address{c.hole, c.hole - 8} {
		expectError(t, p.Read(make([]byte, 16), from), target.ErrUnreadable, c.hole.String())
	}
	expectError(t, p.Read(make([]byte, 16), 1<<64-8), target.ErrUnreadable, "0xfffffffffffffff8")
}

func TestReadDoesNotAllocate(t *testing.T) {
	c := start(t, "count")
	p := c.open(t)
	buf := make([]byte, 8)
	for _, mem := range []target.Memory{p, stop(t, p)} {
		if n := testing.AllocsPerRun(100, func() { check(t, mem.Read(buf, c.counter)) }); n != 0 {
			t.Errorf("%T.Read allocates %v times", mem, n)
		}
	}
}

func TestZombieLeader(t *testing.T) {
	c := start(t, "zombie leader")
	eventually(t, "the leader exits", func() bool { return hasExited(c.pid) })
	p := c.open(t)
	c.expectRunning(t, p)
	s := stop(t, p)
	c.expectStill(t, s)
	for _, source := range []target.Target{p, s} {
		threads, err := source.Threads()
		check(t, err)
		if len(threads) < countingThreads || slices.ContainsFunc(threads, func(th target.Thread) bool { return th.ID == int(c.pid) }) {
			t.Errorf("%T lists the threads %v", source, threads)
		}
		expectOpensExecutable(t, source)
	}
}

func TestOpenMapped(t *testing.T) {
	p := start(t, "count").open(t)
	if p.Arch() != target.Arch(runtime.GOARCH) {
		t.Errorf("got architecture %q", p.Arch())
	}
	expectOpensExecutable(t, p)
}

func expectOpensExecutable(t *testing.T, source target.Target) {
	t.Helper()
	mappings, err := source.Mappings()
	check(t, err)
	f, err := source.OpenMapped(mappings[slices.IndexFunc(mappings, func(m target.Mapping) bool { return m.Executable })])
	check(t, err)
	defer func() { check(t, f.Close()) }()
	got, err := f.Stat()
	check(t, err)
	want, err := os.Stat("/proc/self/exe")
	check(t, err)
	if !os.SameFile(got, want) {
		t.Errorf("opened %s, not the executable", f.Name())
	}
}

func TestOpenMappedTakesOnlyRegularFiles(t *testing.T) {
	p := start(t, "count").open(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	check(t, os.WriteFile(dir+"/plain file", nil, 0o600))
	check(t, unix.Mkfifo(dir+"/fifo", 0o600))
	check(t, os.Symlink(dir+"/plain file", dir+"/link"))
	check(t, os.Symlink(dir, dir+"/dirlink"))
	for name, want := range map[string]error{
		"plain file":         nil,
		"fifo":               errNotRegular,
		"link":               errNotRegular,
		".":                  errNotRegular,
		"dirlink/plain file": unix.ENOTDIR,
		"../plain file":      errOutsideRoot,
		"missing":            os.ErrNotExist,
	} {
		f, err := p.OpenMapped(target.Mapping{Path: dir + "/" + name})
		if !errors.Is(err, want) {
			t.Errorf("%s: got error %v, want %v", name, err, want)
		}
		if err == nil {
			check(t, f.Close())
		}
	}
}

func TestThreadIDsAreThoseOfTheTargetsNamespace(t *testing.T) {
	cmd := command("count")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWPID}
	c, err := launch(t, cmd)
	if err != nil {
		t.Skipf("cannot make a pid namespace: %v", err)
	}
	p := c.open(t)
	for _, source := range []target.Target{p, stop(t, p)} {
		threads, err := source.Threads()
		check(t, err)
		if threads[0].ID != 1 || threads[1].ID != 2 {
			t.Errorf("%T lists the threads %v, want 1, 2, ...", source, threads)
		}
	}
}
