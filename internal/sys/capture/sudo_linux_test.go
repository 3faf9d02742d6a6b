//go:build !filesonly

package capture

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestTemporaryFileUnderSudo(t *testing.T) {
	const user = 61001
	if os.Geteuid() != 0 {
		jvmtest.Skip(t, "needs root")
	}
	dir, err := os.MkdirTemp("/var/tmp", "jsa-test-")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	// The invoking user is found once in a process, so the test runs itself as sudo would.
	if id := strconv.Itoa(user); os.Getenv("SUDO_UID") != id {
		if fd, err := unix.Open(dir, unix.O_RDWR|unix.O_TMPFILE, 0); err != nil || unix.Close(fd) != nil {
			jvmtest.Skip(t, "needs O_TMPFILE in /var/tmp")
		}
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "SUDO_UID="+id, "SUDO_GID="+id, "SUDO_COMMAND="+os.Args[0])
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}

	plan := Plan{Copy: 1 << 20, TempDir: dir}
	if _, err := reserve(plan, overhead); !errors.Is(err, ErrNoRoom) {
		t.Fatalf("got error %v for a directory of root's, want a refusal", err)
	}
	if err := os.Chown(dir, user, user); err != nil {
		t.Fatal(err)
	}
	store, err := reserve(plan, overhead)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	var stat unix.Stat_t
	if err := unix.Fstat(int(store.file.Fd()), &stat); err != nil || stat.Uid != user || stat.Nlink != 0 {
		t.Errorf("got owner %d, %d names and error %v, want a nameless file of user %d", stat.Uid, stat.Nlink, err, user)
	}
}
