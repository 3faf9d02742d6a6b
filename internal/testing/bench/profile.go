package main

import (
	"encoding/json"
	"os"
	"strconv"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// benchProfile shows what a profile at the default rate costs a JVM with 50 threads.
func benchProfile(b *bench) {
	const threads = 50
	for _, c := range []struct {
		busy int
		wall bool
	}{{1, false}, {1, true}, {threads, false}} {
		vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Split", Args: []string{strconv.Itoa(c.busy), strconv.Itoa(threads - c.busy)}})
		run := b.jsa("profile", vm.Target(), "--duration", "5s", "--wall="+strconv.FormatBool(c.wall), "--json", "-o", os.DevNull)()
		vm.Kill()
		var result struct {
			Samples, Rounds, Seconds float64
			PauseMS                  float64 `json:"pause_ms"`
			PausedShare              float64 `json:"paused_share"`
		}
		if err := json.Unmarshal([]byte(run.stdout), &result); err != nil {
			b.Fatalf("%v in %s", err, run.stdout)
		}
		heading("profile: %d threads, %d of them busy, --wall=%t", threads, c.busy, c.wall)
		figure("rounds a second", result.Rounds/result.Seconds)
		figure("samples a second", result.Samples/result.Seconds)
		figure("time in which any one thread was paused, %", result.PauseMS/10/result.Seconds)
		atMost("paused share of each stopped thread, %", 100*result.PausedShare, 3)
	}
}
