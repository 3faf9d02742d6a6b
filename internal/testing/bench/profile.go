package main

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

const profiledThreads, profileLength = 50, 5 * time.Second

type profileFigures struct {
	Rounds, Seconds float64
	Taken           float64 `json:"stacks_taken"`
	PausedShare     float64 `json:"paused_share"`
}

func (b *bench) profile(vm *jvmtest.JVM, flags ...string) (result profileFigures, cpuMS float64) {
	run := b.jsa(append([]string{"profile", vm.Target(), "--duration", profileLength.String(), "--json"}, flags...)...)()
	if err := json.Unmarshal([]byte(run.stdout), &result); err != nil {
		b.Fatalf("%v in %s", err, run.stdout)
	}
	return result, run.cpu
}

// benchProfile shows what a profile at the default rate costs a JVM, in each way of taking it.
func benchProfile(b *bench) {
	for _, busy := range []int{1, profiledThreads} {
		vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Burners", Args: slices.Repeat([]string{"steady"}, busy)})
		// throughput is in laps a second, by the application's own count.
		throughput := func(during func()) float64 {
			before, began := vm.Send(b, "laps").Int(b, "laps"), time.Now()
			during()
			return float64(vm.Send(b, "laps").Int(b, "laps")-before) / time.Since(began).Seconds()
		}
		alone := func() float64 { return throughput(func() { time.Sleep(profileLength / 2) }) }
		for _, way := range []string{"perf", "ptrace"} {
			var rates, slowdowns, cpus, paused []float64
			for before := alone(); len(rates) < b.runs; {
				profiled := throughput(func() {
					r, cpu := b.profile(vm, "--sampler", way)
					rates, cpus, paused = append(rates, r.Taken/r.Seconds), append(cpus, cpu/10/r.Seconds), append(paused, 100*r.PausedShare)
				})
				after := alone()
				slowdowns, before = append(slowdowns, 100*(1-2*profiled/(before+after))), after
			}
			heading("profile --sampler %s: %d busy threads", way, busy)
			if busy == profiledThreads {
				atLeast("stacks taken a second", median(rates), 150)
			} else {
				figure("stacks taken a second", median(rates))
			}
			atMost("slowdown of the application, %", median(slowdowns), 3)
			figure("paused share of each stopped thread, %", median(paused))
			figure("jsa's own CPU, % of a core", median(cpus))
		}
		vm.Kill()
	}

	vm := b.jdk.Start(b, jvmtest.Fixture{Class: "Split", Args: []string{"1", "49"}})
	r, _ := b.profile(vm, "--wall")
	vm.Kill()
	heading("profile --wall: %d threads, 1 of them busy", profiledThreads)
	figure("rounds a second", r.Rounds/r.Seconds)
	atMost("paused share of each stopped thread, %", 100*r.PausedShare, 3)
}
