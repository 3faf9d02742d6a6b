// Command init is a guest's first process. It mounts the kernel's file systems, runs the tests and powers off.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

func main() {
	if os.Getpid() != 1 || os.Getenv("jsa_guest") != "1" {
		log.Fatal("this program only runs as the first process of a guest")
	}
	if err := errors.Join(runTests(), sendResults()); err != nil {
		fmt.Println("guest:", err)
	} else {
		fmt.Println("guest: the tests passed")
	}
	_ = unix.IoctlSetInt(unix.Stdout, unix.TCSBRK, 1) // waits until the console has sent everything
	log.Fatal(unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF))
}

func runTests() error {
	for _, m := range []struct{ kind, dir string }{
		{"proc", "/proc"}, {"sysfs", "/sys"}, {"devtmpfs", "/dev"}, {"tmpfs", "/tmp"}, {"cgroup2", "/sys/fs/cgroup"},
	} {
		if err := os.MkdirAll(m.dir, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.kind, m.dir, m.kind, 0, ""); err != nil {
			return fmt.Errorf("mount %s: %w", m.dir, err)
		}
	}
	// The root is a tmpfs, which starts out writable by everybody.
	if err := os.Chmod("/", 0o755); err != nil {
		return err
	}
	if err := exec.Command("/bin/busybox", "--install", "-s", "/bin").Run(); err != nil {
		return fmt.Errorf("busybox: %w", err)
	}
	flags, err := os.ReadFile("/tests.flags")
	if err != nil {
		return err
	}
	tests := exec.Command("/tests", strings.Split(string(flags), "\n")...)
	tests.Env, tests.Stdout, tests.Stderr = []string{"PATH=/usr/local/bin:/usr/bin:/usr/sbin"}, os.Stdout, os.Stderr
	return tests.Run()
}
