package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

func statusKB(t *testing.T, pid int, key string) (kilobytes int64) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err == nil {
		_, rest, _ := strings.Cut(string(status), "\n"+key+":")
		_, err = fmt.Sscan(rest, &kilobytes)
	}
	if err != nil {
		t.Fatalf("%s of process %d: %v", key, pid, err)
	}
	return kilobytes
}

// Pages of files are left out: those of libjvm and the class archive that jsa reads are shared and can be dropped.
func TestReadingDoesNotRaiseTheRSS(t *testing.T) {
	t.Parallel()
	collectors := append([]jvmtest.Collector{jvmtest.Serial, jvmtest.G1}, jvmtest.Traced...)
	jvmtest.EachCollector(t, jvmtest.Set{"11", "17", "21", "25", "27"}, collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		// The JVM's own threads touch a few pages meanwhile.
		const slackKB = 128
		flags := []string{"-Xint"}
		if gc == jvmtest.ZGC || gc == jvmtest.GenZGC {
			// A tenth of the largest heap would set off a cycle.
			flags = append(flags, "-Xmx512m", "-XX:-ZProactive")
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Crowd", Flags: jdk.Flags(gc, flags...), Args: []string{"200000"}})
		// ZGC changes its view of the heap, in which most pages are then not mapped.
		vm.Send(t, "gc")
		// A collector goes on tidying its tables after it has answered.
		pollUntil(t, "the JVM to rest", func() bool {
			states, _ := threadStatesAt(t, vm, procfs.PID(vm.PID))
			return len(states) == 1 && states['S'] > 0
		})
		resident := func() int64 { return statusKB(t, vm.PID, "RssAnon") + statusKB(t, vm.PID, "RssShmem") }
		before := resident()
		for _, command := range []string{"inspect Crowd.chains --depth 30", "histo", "histo --live"} {
			jvmtest.Text(t, append(strings.Fields(command), vm.Target())...)
			now := resident()
			if now > before+slackKB {
				t.Errorf("%s raised the JVM's RSS from %d to %d KB", command, before, now)
			}
			before = now
		}
	})
}
