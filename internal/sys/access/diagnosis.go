package access

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/procfs"
)

// Name names a check.
type Name string

// The checks. Scripts see these names.
const (
	Seccomp        Name = "seccomp"
	Yama           Name = "yama"
	User           Name = "user"
	Group          Name = "group"
	Dumpable       Name = "dumpable"
	Privileges     Name = "privileges"
	Capability     Name = "capability"
	Tracer         Name = "tracer"
	SecurityModule Name = "security_module"
)

// Check is one condition of access.
type Check struct {
	Name Name `json:"name"`
	// OK is false if the condition stands in the way.
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Diagnosis says whether a process can be read and stopped, and if not, why and what helps.
type Diagnosis struct {
	CanRead bool    `json:"can_read"`
	CanStop bool    `json:"can_stop"`
	Checks  []Check `json:"checks"`
	// Fixes are alternatives, the narrowest first.
	Fixes []Fix `json:"fixes"`
}

// Diagnose weighs the facts as the kernel does.
func Diagnose(f Facts) Diagnosis {
	// CAP_SYS_PTRACE lifts all of these, apart from Yama's last scope.
	rules := []Check{f.yama()}
	if f.PID != 0 {
		rules = append(rules, f.identity()...)
	}
	for i := range rules {
		if rule := &rules[i]; !rule.OK && f.capable() && (rule.Name != Yama || f.Scope < Nobody) {
			rule.OK, rule.Detail = true, rule.Detail+"; the capability lifts that"
		} else if !rule.OK && f.Readable {
			rule.OK, rule.Detail = true, rule.Detail+"; the kernel allows this one all the same"
		}
	}
	ruledOut := slices.ContainsFunc(rules, failed)
	d := Diagnosis{Checks: slices.Concat([]Check{f.seccomp()}, rules, []Check{f.capability(ruledOut)})}
	d.CanRead = f.Readable || f.PID == 0 && !ruledOut && !f.ReadFiltered
	if f.PID != 0 {
		d.Checks = append(d.Checks, f.tracer())
	}
	d.Checks = append(d.Checks, f.securityModule(!d.CanRead && !ruledOut && !f.ReadFiltered))
	d.CanStop = d.CanRead && !slices.ContainsFunc(d.Checks, failed)
	d.Fixes = f.fixes(d)
	return d
}

func failed(c Check) bool { return !c.OK }

// Fails reports whether any of the named checks stands in the way.
func (d Diagnosis) Fails(names ...Name) bool {
	return slices.ContainsFunc(d.Checks, func(c Check) bool { return !c.OK && slices.Contains(names, c.Name) })
}

// String gives the causes and then the fixes, on one line.
func (d Diagnosis) String() string {
	var causes, fixes []string
	for _, check := range d.Checks {
		// Another user's group is no news.
		if !check.OK && (check.Name != Group || !d.Fails(User)) {
			causes = append(causes, check.Detail)
		}
	}
	for _, fix := range d.Fixes {
		if !fix.lengthy {
			fixes = append(fixes, fix.String())
		}
	}
	return strings.Join(causes, ", and ") + ": " + strings.Join(fixes, "; or ")
}

func (f Facts) seccomp() Check {
	var calls []string
	if f.ReadFiltered {
		calls = append(calls, "process_vm_readv")
	}
	if f.StopFiltered {
		calls = append(calls, "ptrace")
	}
	switch {
	case len(calls) == 0:
		return Check{Seccomp, true, "ptrace and process_vm_readv may be called"}
	case f.Self.Seccomp:
		return Check{Seccomp, false, "a seccomp filter forbids " + strings.Join(calls, " and ")}
	}
	return Check{Seccomp, false, "this kernel or sandbox does not offer " + strings.Join(calls, " and ")}
}

func (f Facts) yama() Check {
	rule := "nobody may trace until a reboot, not even root"
	switch f.Scope {
	case NoYama:
		return Check{Yama, true, "this kernel has no Yama"}
	case SameUser:
		rule = "a user may trace their own processes"
	case Ancestors:
		rule = "a process may trace only its descendants"
		if f.StartedByTarget {
			rule += ", not the process that started it"
		}
	case Administrators:
		rule = "tracing takes CAP_SYS_PTRACE"
	}
	return Check{Yama, f.Scope == SameUser, fmt.Sprintf("Yama's ptrace_scope is %d (%s)", f.Scope, rule)}
}

// identity compares the two processes.
func (f Facts) identity() []Check {
	if f.Hidden {
		return []Check{{User, false, "/proc hides it as another user's (hidepid)"}}
	}
	dumpable := Check{Dumpable, true, "it is not marked as non-dumpable"}
	if f.Target.Undumpable {
		dumpable = Check{Dumpable, false, "it is not dumpable (as after a change of user, or when java has file capabilities)"}
	}
	user := sameIDs(User, "uid", f.Self.User.Real, f.Target.User)
	privileges := Check{Privileges, true, "it has no capability that jsa lacks"}
	if f.outranked() {
		privileges = Check{Privileges, false, "it has capabilities that jsa lacks"}
		if !user.OK {
			// Root's processes have them all, which is no news next to "another user".
			privileges = Check{Privileges, true, "its capabilities do not matter while its user differs"}
		}
	}
	return []Check{user, sameIDs(Group, "gid", f.Self.Group.Real, f.Target.Group), dumpable, privileges}
}

func (f Facts) outranked() bool { return f.Target.Permitted&^f.Self.Permitted != 0 }

func sameIDs(name Name, kind string, own int, theirs procfs.IDs) Check {
	for _, id := range []int{theirs.Effective, theirs.Real, theirs.Saved} {
		if id != own {
			return Check{name, false, fmt.Sprintf("it runs as another %s (%s %d, not %d)", name, kind, id, own)}
		}
	}
	return Check{name, true, fmt.Sprintf("it runs as the same %s (%s %d)", name, kind, own)}
}

// wholeUserMap is the uid_map of the first user namespace.
const wholeUserMap = "0 0 4294967295"

// confined reports whether the target seems to lie outside this user namespace, where our capabilities end.
func (f Facts) confined() bool {
	return !f.Readable && !f.Hidden && f.Self.UserMap != wholeUserMap && f.Self.UserMap != f.Target.UserMap
}

func (f Facts) capable() bool { return f.Self.Effective.Has(unix.CAP_SYS_PTRACE) && !f.confined() }

func (f Facts) bounded() bool { return !f.Self.Bounding.Has(unix.CAP_SYS_PTRACE) }

// capability fails only if it is needed and sudo cannot give it.
func (f Facts) capability(ruledOut bool) Check {
	ok := !ruledOut || f.Scope >= Nobody
	switch {
	case f.capable():
		return Check{Capability, true, "jsa has CAP_SYS_PTRACE"}
	case f.confined():
		return Check{Capability, false, "it is outside jsa's user namespace, where no capability of jsa counts"}
	case f.bounded():
		return Check{Capability, ok, "this container or service lacks CAP_SYS_PTRACE, even for root"}
	case f.Self.NoNewPrivileges:
		return Check{Capability, ok, "no_new_privs is set, so neither sudo nor a file capability can give CAP_SYS_PTRACE"}
	}
	return Check{Capability, true, "jsa lacks CAP_SYS_PTRACE, which sudo or a file capability can give"}
}

func (f Facts) tracer() Check {
	switch {
	case f.TracerName != "":
		return Check{Tracer, false, fmt.Sprintf("it is being traced by %q (pid %d)", f.TracerName, f.Tracer)}
	case f.Tracer != 0:
		return Check{Tracer, false, fmt.Sprintf("it is being traced by pid %d", f.Tracer)}
	case f.StopRefused && f.Readable && !f.StopFiltered:
		return Check{Tracer, false, "it can be read but not stopped, as when it is traced from outside this pid namespace"}
	}
	return Check{Tracer, true, "no other tracer is in sight"}
}

// securityModule takes the blame for a refusal that nothing else explains: a policy cannot be read from here.
func (f Facts) securityModule(unexplained bool) Check {
	label := ""
	if f.Self.Label != "" {
		label = fmt.Sprintf(" (jsa runs as %q)", f.Self.Label)
	}
	if unexplained {
		return Check{SecurityModule, false, "no other rule forbids it, which leaves a security module such as SELinux, AppArmor or Landlock" + label}
	}
	return Check{SecurityModule, true, "no sign of a refusal by SELinux, AppArmor or Landlock" + label}
}
