package access

import (
	"fmt"
	"os/user"
	"strconv"

	"github.com/jsa-tools/jsa/internal/remedy"
)

// Fix is one way to get access.
type Fix struct {
	Advice string `json:"advice"`
	// Command is for a shell. Words in capitals are for the user to fill in.
	Command string `json:"command,omitzero"`

	// lengthy keeps it out of the one-line form.
	lengthy bool
}

func (f Fix) String() string {
	if f.Command == "" {
		return f.Advice
	}
	return f.Advice + " `" + f.Command + "`"
}

// fixes answers the obstacle that is hardest to move, since fixing any other would change nothing.
func (f Facts) fixes(d Diagnosis) []Fix {
	switch {
	case f.Scope >= Nobody:
		return f.withoutTracing()
	case d.Fails(Seccomp):
		return []Fix{
			{Advice: "run jsa outside this sandbox"},
			{Advice: "in a systemd unit, add SystemCallFilter=ptrace process_vm_readv"},
			docker, kubernetes,
		}
	case f.confined():
		return []Fix{{Advice: "run jsa on the host, outside this user namespace"}}
	case d.Fails(Capability):
		return f.withoutSudo(d)
	case d.Fails(Yama, User, Group, Dumpable, Privileges):
		return f.withSudo(d)
	case d.Fails(SecurityModule):
		return []Fix{{Advice: "allow ptrace in the policy that denies it, which this shows:", Command: "sudo journalctl -g 'denied|DENIED|landlock' -n 20"}}
	case f.Tracer != 0:
		return []Fix{{Advice: "try again when that has detached, or end it with", Command: fmt.Sprintf("kill %d", f.Tracer)}}
	case d.Fails(Tracer):
		return []Fix{{Advice: "run jsa on the host, where it can name the tracer"}}
	}
	return nil
}

var (
	docker     = Fix{Advice: "with Docker, run jsa in", Command: "docker run -it --pid=container:NAME --cap-add=SYS_PTRACE IMAGE"}
	kubernetes = Fix{Advice: "with Kubernetes, in", Command: "kubectl debug -it POD --target=CONTAINER --profile=general --image=IMAGE"}
)

func (f Facts) withoutTracing() []Fix {
	pid := "PID"
	if f.PID != 0 {
		pid = f.PID.String()
	}
	return []Fix{
		{Advice: "the JDK's tools still work for the JVM's user, as in", Command: "jcmd " + pid + " GC.class_histogram -all"},
		{Advice: "jsa still reads a core file, which the kernel can write when the JVM crashes or is ended by SIGABRT:", Command: remedy.OpenCore.Error()},
		{Advice: "lower the scope and reboot; this finds where it is set:", Command: "grep -rs ptrace_scope /etc/sysctl.conf /etc/sysctl.d /usr/lib/sysctl.d"},
	}
}

// ownerSuffices reports whether taking the target's user and group is enough.
func (f Facts) ownerSuffices(d Diagnosis) bool {
	t := f.Target
	plain := t.User.Real == t.User.Effective && t.User.Saved == t.User.Effective &&
		t.Group.Real == t.Group.Effective && t.Group.Saved == t.Group.Effective
	return plain && !f.Hidden && t.Permitted == 0 && d.Fails(User, Group) && !d.Fails(Yama, Dumpable)
}

func (f Facts) withoutSudo(d Diagnosis) (fixes []Fix) {
	if f.ownerSuffices(d) {
		uid, gid := f.Target.User.Real, f.Target.Group.Real
		if f.Self.User.Effective == 0 {
			fixes = append(fixes, Fix{Advice: "run it as the JVM's owner with", Command: fmt.Sprintf("setpriv --reuid=%d --regid=%d --clear-groups %s", uid, gid, f.Command)})
		} else {
			fixes = append(fixes, Fix{Advice: "run it as the JVM's owner, as with", Command: fmt.Sprintf("docker exec -u %d:%d NAME %s", uid, gid, f.Command)})
		}
	}
	return append(fixes, docker, kubernetes,
		Fix{Advice: `in a pod's spec, set securityContext.capabilities.add: ["SYS_PTRACE"] and run jsa as root`, lengthy: true},
		Fix{Advice: "in a systemd unit, add CAP_SYS_PTRACE to CapabilityBoundingSet= and AmbientCapabilities=", lengthy: true})
}

func (f Facts) withSudo(d Diagnosis) (fixes []Fix) {
	// sudo refuses an id that has no account, as those of containers often do not.
	if _, err := user.LookupId(strconv.Itoa(f.Target.User.Real)); err == nil && f.ownerSuffices(d) {
		fixes = append(fixes, Fix{Advice: "run it as the JVM's owner with", Command: fmt.Sprintf("sudo -u '#%d' -g '#%d' %s", f.Target.User.Real, f.Target.Group.Real, f.Command)})
	}
	fixes = append(fixes,
		Fix{Advice: remedy.RerunAsRoot.Error(), Command: "sudo " + f.Command},
		Fix{
			Advice:  "let the group jsa read every process's memory with",
			Command: "sudo groupadd -f jsa && sudo install -o root -g jsa -m 0750 " + f.Program + " /usr/local/sbin/jsa && sudo setcap cap_sys_ptrace=ep /usr/local/sbin/jsa",
			lengthy: true,
		})
	if !d.Fails(User, Group, Dumpable, Privileges) {
		fixes = append(fixes, Fix{Advice: "relax Yama for the whole system with", Command: "sudo sysctl -w kernel.yama.ptrace_scope=0"})
	}
	return fixes
}
