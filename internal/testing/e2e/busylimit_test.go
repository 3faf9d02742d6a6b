package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestBusyPauseLimit(t *testing.T) {
	takeBothCores(t)
	jdk := jvmtest.Any(t)
	vm := jdk.Start(t, jvmtest.Fixture{Class: "Crowd", Flags: jdk.Flags(jvmtest.G1, "-Xms512m", "-Xmx512m"), Args: []string{"6000000"}})
	for _, command := range [][]string{{"histo"}, {"histo", "--live"}} {
		line := jvmtest.Fails(t, exitPartial, append(command, "--max-pause", "100us", vm.Target())...)
		if !strings.Contains(line, "was not stopped") || !strings.Contains(line, "--max-pause") || pauseNote.MatchString(line) {
			t.Errorf("%v: want a refusal before any stop, got %q", command, line)
		}
	}

	// Longer limits end in a refusal, a release at the limit, or the whole answer.
	// The slack is for a machine that gives jsa no processor when the limit comes.
	const slack = 100 * time.Millisecond
	for limit, exit := time.Millisecond, exitPartial; exit != 0; limit += limit / 2 {
		run := jvmtest.Run(t, "histo", "--max-pause", limit.String(), vm.Target())
		if exit = run.Exit; exit == 0 {
			checkKnownCounts(t, jvmtest.ParseHistogram(t, run.Stdout), vm.Truth)
		} else if exit != exitPartial || !strings.Contains(run.Stderr, "--max-pause") {
			t.Fatalf("want an answer, or advice on the limit: %v", run)
		}
		if !strings.Contains(run.Stderr, "was not stopped") {
			_, pause := stopsAndPause(t, run)
			t.Logf("limit %v: paused for %.1f ms, exit %d", limit, pause, exit)
			if pause > (limit+slack).Seconds()*1000 {
				t.Errorf("paused for %.1f ms with a limit of %v", pause, limit)
			}
		}
	}
}
