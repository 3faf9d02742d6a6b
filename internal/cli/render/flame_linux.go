//go:build !filesonly

package render

import (
	"fmt"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/attach"
)

// ProfileFlame describes a profile whose threads have not been cut to the top ones.
func ProfileFlame(host string, r Profiled, outcome attach.Report) Flame {
	whose := sampledThreads(r.Options)
	f := Flame{
		Source: Source{Host: host, PID: r.PID}, Stacks: r.Stacks, Outcome: outcome, Title: "CPU profile",
		About:   "A frame is as wide as the CPU time of " + whose + " in it and in all that it called.",
		IfEmpty: "No sample of " + whose + " was taken while they ran: --wall samples those that wait as well.",
	}
	if caveat := roughInlining(r); caveat != "" {
		f.About += " " + caveat
	}
	if r.Wall {
		f.Title, f.About = "Wall-clock profile", "A frame is as wide as the time of "+whose+" in it and in all that it called, running or waiting."
	}
	if r.Wall || r.Lost > 0 {
		f.IfEmpty = "No stack of " + whose + " could be read in that time."
	}
	if r.CPUSeconds == 0 {
		return f
	}
	f.CPU = &FlameCPU{Percent: r.CPUPercent, Verdict: cpuVerdict(r)}
	for _, kind := range cputime.Kinds {
		f.CPU.Shares = append(f.CPU.Shares, FlameShare{kindWords[kind], r.Shares[kind]})
	}
	const most = 0.7
	if share := sampledShare(r); share < most && !r.Wall && r.Samples > 0 {
		f.CPU.Caveat = fmt.Sprintf("The graph shows only %s, which had %s of the JVM's CPU time.", whose, tenthsOfPercent(share))
	}
	return f
}

// sampledShare is the part of the CPU time that went to threads whose stacks are sampled.
func sampledShare(r Profiled) (share float64) {
	shares := r.Shares
	if r.Options.Thread != "" {
		shares = map[cputime.Kind]float64{}
		for _, t := range r.Threads {
			shares[t.Kind] += t.Share
		}
	}
	if r.Options.Mixed {
		share = shares[cputime.Compiler]
	}
	return share + shares[cputime.Java]
}
