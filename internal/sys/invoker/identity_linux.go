//go:build !filesonly

package invoker

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// identity is the invoking user.
type identity struct {
	// plainRoot means that there is nothing to give up.
	plainRoot bool
	// switched means that jsa runs under other ids than these.
	switched bool
	uid, gid uint32
	groups   []uint32
	// account is nil for a user who is not in /etc/passwd.
	account *user.User
}

var current = sync.OnceValues(identify)

func identify() (identity, error) {
	uid, gid := uint32(os.Getuid()), uint32(os.Getgid())
	sudoUID, underSudo := os.LookupEnv("SUDO_UID")
	if underSudo && sudoUID != "0" && startedBySudo(os.Getenv("SUDO_COMMAND"), os.Args[0]) {
		caller, uidErr := parseID(sudoUID)
		group, gidErr := parseID(os.Getenv("SUDO_GID"))
		if err := errors.Join(uidErr, gidErr); err != nil {
			return identity{}, errors.New("cannot tell who ran sudo: SUDO_UID or SUDO_GID is not an id")
		}
		if caller != uid && os.Geteuid() != 0 {
			return identity{}, fmt.Errorf("under sudo -u, jsa cannot use files or programs as the user who ran it (uid %d): leave out -u, or run jsa in a shell of the other user", caller)
		}
		uid, gid = caller, group
	}
	if uid == uint32(os.Geteuid()) {
		return identity{plainRoot: uid == 0, uid: uid, gid: gid}, nil
	}
	who := identity{switched: true, uid: uid, gid: gid, groups: []uint32{gid}}
	// A static binary cannot ask LDAP and the like. Their users keep only the primary group.
	if who.account, _ = user.LookupId(strconv.FormatUint(uint64(uid), 10)); who.account != nil {
		names, _ := who.account.GroupIds()
		for _, name := range names {
			if group, err := parseID(name); err == nil && group != gid {
				who.groups = append(who.groups, group)
			}
		}
	}
	return who, nil
}

// unchanged is the id -1, which tells the kernel to keep the present one.
const unchanged = 1<<32 - 1

func parseID(text string) (uint32, error) {
	id, err := strconv.ParseUint(text, 10, 32)
	if id == unchanged {
		err = strconv.ErrRange
	}
	return uint32(id), err
}

// assume changes the calling thread for good. The calls are raw because Go's own change every thread.
// It sets the effective ids, which the filesystem ids follow, because /proc/sys looks only at those.
// The real and saved ids stay, so that the user cannot signal jsa through this thread.
func (who identity) assume() error {
	if who.switched {
		if _, _, errno := unix.RawSyscall(unix.SYS_SETGROUPS, uintptr(len(who.groups)), uintptr(unsafe.Pointer(&who.groups[0])), 0); errno != 0 {
			return errno
		}
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESGID, unchanged, uintptr(who.gid), unchanged); errno != 0 {
			return errno
		}
		if _, _, errno := unix.RawSyscall(unix.SYS_SETRESUID, unchanged, uintptr(who.uid), unchanged); errno != 0 {
			return errno
		}
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}
