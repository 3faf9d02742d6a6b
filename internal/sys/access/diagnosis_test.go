package access

import (
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
)

// These are the cases that the tests on real kernels do not set up.
func TestDiagnosis(t *testing.T) {
	for name, c := range map[string]struct {
		change      func(*Facts)
		want, never string
	}{
		"security module":      {func(f *Facts) { f.Self.Label = "docker-default (enforce)" }, "docker-default", remedy.RerunAsRoot.Error()},
		"hidepid":              {func(f *Facts) { f.Hidden, f.Target = true, procfs.Credentials{} }, "hidepid", "sudo -u"},
		"capable target":       {func(f *Facts) { f.Target.Permitted = 1 << unix.CAP_NET_BIND_SERVICE }, "has capabilities", "sysctl"},
		"unseen tracer":        {func(f *Facts) { f.Readable, f.StopRefused = true, true }, "outside this pid namespace", remedy.RerunAsRoot.Error()},
		"Yama in a container":  {func(f *Facts) { f.Scope, f.Self.Bounding = Ancestors, 0 }, "--cap-add=SYS_PTRACE", "sudo"},
		"scope 3, a container": {func(f *Facts) { f.Scope, f.Self.Bounding = Nobody, 0 }, "reboot", "SYS_PTRACE"},
	} {
		ids := procfs.IDs{Real: 1000, Effective: 1000, Saved: 1000}
		plain := procfs.Credentials{User: ids, Group: ids, Bounding: 1 << unix.CAP_SYS_PTRACE, UserMap: wholeUserMap}
		facts := Facts{PID: 4242, Self: plain, Target: plain, Scope: SameUser}
		c.change(&facts)
		if d := Diagnose(facts); d.CanStop || !strings.Contains(d.String(), c.want) || strings.Contains(d.String(), c.never) {
			t.Errorf("%s: want a refusal with %q and without %q, got %v", name, c.want, c.never, d)
		}
	}
}
