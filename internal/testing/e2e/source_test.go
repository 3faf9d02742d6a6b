package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestJSONNamesHostAndPID(t *testing.T) {
	t.Parallel()
	vm := jvmtest.Any(t).Start(t, jvmtest.Fixture{Class: "Idle"})
	host, _ := os.Hostname()
	const noSuchPID = 1<<22 + 1 // beyond the kernel's limit
	places := strings.NewReplacer("PID", vm.Target(), "DIR", t.TempDir())
	check := func(t *testing.T, pid int, lines ...string) {
		for _, line := range lines {
			r := jvmtest.Run(t, strings.Fields(places.Replace(line)+" --json")...)
			for objects := json.NewDecoder(strings.NewReader(r.Stdout)); ; {
				var got struct {
					Host string
					PID  int
				}
				if err := objects.Decode(&got); err != nil || got.Host != host || got.PID != pid {
					t.Errorf("want the host %q and the pid %d, got %+v, %v: %v", host, pid, got, err, r)
					break
				}
				if !objects.More() {
					break
				}
			}
		}
	}
	check(t, vm.PID,
		"compressed-refs PID", "layout String PID", "inspect System.out PID", "histo PID", "instances Thread PID", "retained PID",
		"path System.out PID", "referrers System.out PID", "footprint System.out PID",
		"duplicates PID", "estimate PID", "report PID -o DIR/html", "stack PID",
		"profile PID --duration 50ms -o DIR/profile", "probes PID", "snapshot PID -o DIR/snap", "info DIR/snap", "diff DIR/snap PID",
		"dump PID -o /dev/null", "flags PID", "props PID", "counters PID", "classes Idle PID", "loaders PID", "vmstructs Klass PID", "doctor PID",
		// These fail.
		"layout NoSuchClass PID", "whatis 0x8 PID", "trace probe no-such-probe PID")
	check(t, noSuchPID, "histo 4194305", "trace gc 4194305", "doctor 4194305", "diff 4194305 PID")
	check(t, 0, "version", "doctor", "layout", "histo DIR/")
	t.Run("trace", func(t *testing.T) {
		jvmtest.NeedTracing(t)
		check(t, vm.PID, "trace threads --summary --duration 50ms PID")
	})
}
