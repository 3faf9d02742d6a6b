//go:build !filesonly

package invoker

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Command looks up a program as the invoking user, and prepares it to run as that user with none of
// jsa's capabilities. Start it outside Do. Add to its SysProcAttr and Env, but do not replace them.
// It undoes VolunteerForOOMKill, since the program would inherit that.
func Command(name string, args ...string) (*exec.Cmd, error) {
	who, err := current()
	if err != nil {
		return nil, err
	}
	file, err := Do(func() (string, error) { return exec.LookPath(name) })
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(file, args...)
	cmd.Args[0], cmd.Env, cmd.SysProcAttr = name, who.environment(), &syscall.SysProcAttr{}
	if who.switched {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: who.uid, Gid: who.gid, Groups: who.groups}
	} else if !who.plainRoot {
		if err := clearAmbient(); err != nil {
			return nil, fmt.Errorf("cannot keep jsa's capabilities from %s: %w", name, err)
		}
	}
	restoreOOMScore()
	return cmd, nil
}

// environment undoes what sudo says about the user.
func (who identity) environment() []string {
	if !who.switched {
		return os.Environ()
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		key, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(key, "SUDO_") || slices.Contains([]string{"HOME", "USER", "LOGNAME", "MAIL"}, key)
	})
	if who.account != nil {
		env = append(env, "HOME="+who.account.HomeDir, "USER="+who.account.Username, "LOGNAME="+who.account.Username)
	}
	return env
}

// clearAmbient drops the only capabilities that outlive an exec. Each of them is inheritable too.
func clearAmbient() error {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	if err != nil || sets[0].Inheritable|sets[1].Inheritable == 0 {
		return err
	}
	if _, _, errno := syscall.AllThreadsSyscall6(unix.SYS_PRCTL, unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
