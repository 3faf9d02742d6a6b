package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

var costInWarning = regexp.MustCompile(`more than 1% of a core, at (0\.[1-9]|[1-9]\d*\.\d) µs for each of \d+ events`)

func TestTraceEndsAFlood(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"debian-17", "21"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := startTraced(t, jdk)
		library := jdk.CompileC(t, "traced.c", "-shared", "-fPIC")
		trace := jvmtest.StartTrace[probeLine](t, "jni", "GetVersion", "--summary", "--max-overhead", "1 %", vm.Target())
		vm.Tell(t, "jni "+library+" 2000000000")
		_, summary := trace.Wait(t, 6)
		if warnings := strings.Join(summary.Warnings, "\n"); summary.EndedBy != "overhead" || !costInWarning.MatchString(warnings) || strings.Contains(warnings, "assumed") {
			t.Errorf("it ended with %+v", summary)
		}
	})
}
