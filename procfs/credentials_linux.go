//go:build !filesonly

package procfs

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Capabilities is a set of capabilities(7), one bit for each.
type Capabilities uint64

// Has reports whether the set holds a capability, given by its number.
func (c Capabilities) Has(capability int) bool { return c&(1<<capability) != 0 }

// IDs is a process's user or group ids.
type IDs struct{ Real, Effective, Saved int }

// Credentials is what the kernel weighs when one process asks to trace another.
type Credentials struct {
	User, Group                    IDs
	Effective, Permitted, Bounding Capabilities
	// NoNewPrivileges makes set-user-id bits and file capabilities void.
	NoNewPrivileges bool
	Seccomp         bool
	// Undumpable is never set for a process of root, where /proc does not show it.
	Undumpable bool
	// UserMap is the text of uid_map, which is the same for all processes of one user namespace.
	UserMap string
	// Label is the process's AppArmor profile or SELinux context, if it has one.
	Label string
}

// CredentialsOf returns the credentials of a process. It needs no right to trace it.
func CredentialsOf(pid PID) (Credentials, error) {
	pid = LiveThread(pid)
	text, err := os.ReadFile(pid.Path("status"))
	if err != nil {
		return Credentials{}, classify(pid, err)
	}
	var c Credentials
	for line := range strings.SplitSeq(string(text), "\n") {
		switch key, value, _ := strings.Cut(line, ":\t"); key {
		case "Uid":
			c.User = parseIDs(value)
		case "Gid":
			c.Group = parseIDs(value)
		case "CapEff":
			c.Effective = parseCapabilities(value)
		case "CapPrm":
			c.Permitted = parseCapabilities(value)
		case "CapBnd":
			c.Bounding = parseCapabilities(value)
		case "NoNewPrivs":
			c.NoNewPrivileges = value != "0"
		case "Seccomp":
			c.Seccomp = value != "0"
		}
	}
	// The kernel hands the files of a process that is not dumpable to root.
	var stat syscall.Stat_t
	c.Undumpable = syscall.Stat(pid.Path("status"), &stat) == nil && int(stat.Uid) != c.User.Effective
	userMap, _ := os.ReadFile(pid.Path("uid_map"))
	c.UserMap = strings.Join(strings.Fields(string(userMap)), " ")
	label, _ := os.ReadFile(pid.Path("attr/current"))
	c.Label = strings.Trim(string(label), "\x00\n")
	return c, nil
}

func parseIDs(text string) IDs {
	real, rest, _ := strings.Cut(text, "\t")
	effective, rest, _ := strings.Cut(rest, "\t")
	saved, _, _ := strings.Cut(rest, "\t")
	return IDs{number(real), number(effective), number(saved)}
}

func parseCapabilities(hex string) Capabilities {
	n, _ := strconv.ParseUint(hex, 16, 64)
	return Capabilities(n)
}
