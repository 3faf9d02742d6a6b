//go:build !filesonly

package render

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/analysis/profile"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/procfs"
)

// Profiled is a profile whose methods and threads may have been cut to the top ones.
type Profiled struct {
	// Written is nil if no file was asked for.
	*Written
	profile.Result
	Options        profile.Options      `json:"-"`
	PID            procfs.PID           `json:"-"`
	MethodsLeftOut int                  `json:"-"`
	ThreadsLeftOut int                  `json:"-"`
	Callers        []stackfile.Function `json:"-"`
}

// Profile shows who had the CPU, then the top methods, and what the profile cost.
func Profile(p *Page, r Profiled) {
	cpuShares(p, r)
	busiestThreads(p, r)
	p.Linef("")
	topMethods(p, r)
	howSampled(p, r)
	if r.Written != nil {
		WrittenFile(p, *r.Written)
	}
}

// roughInlining is empty where it does not matter: a thread that waits is in a call.
func roughInlining(r Profiled) string {
	if !r.RoughInlining || r.Wall || r.Samples == 0 {
		return ""
	}
	return "The time of a small inlined method may count for its caller or a neighbour, since the JVM lacks -XX:+DebugNonSafepoints."
}

func howSampled(p *Page, r Profiled) {
	if caveat := roughInlining(r); caveat != "" {
		p.Linef("%s", caveat)
	}
	taken := fmt.Sprintf("%s samples in %.1f s (%s lost)", Thousands(r.Samples), r.Seconds, Thousands(r.Lost))
	if r.Way == profile.Perf {
		p.Linef("%s, by perf events: no thread was stopped", taken)
		return
	}
	p.Linef("%s, by ptrace, since %s", taken, r.Why)
	p.Linef("%.0f rounds a second; the JVM was paused for %.2f%% of the time, as an average over the threads that were stopped", float64(r.Rounds)/r.Seconds, 100*r.PausedShare)
}

var kindWords = map[cputime.Kind]string{
	cputime.Java: "Java", cputime.GC: "collector", cputime.Compiler: "compiler", cputime.VM: "rest of the JVM", cputime.Native: "native threads",
}

func cpuShares(p *Page, r Profiled) {
	if r.CPUSeconds == 0 {
		p.Linef("No CPU time was measured.")
		return
	}
	var shares []string
	for _, kind := range cputime.Kinds {
		shares = append(shares, kindWords[kind]+" "+tenthsOfPercent(r.Shares[kind]))
	}
	// On an overloaded machine the clocks are read for noticeably longer than samples are taken.
	metered := 100 * r.CPUSeconds / r.CPUPercent
	p.Linef("The JVM used %.2f s of CPU in %.1f s, or %.0f%% of a core.", r.CPUSeconds, metered, r.CPUPercent)
	p.Linef("Of that: %s.", strings.Join(shares, ", "))
	for _, line := range cpuVerdict(r) {
		p.Linef("%s", line)
	}
}

// cpuVerdict speaks up when much of the CPU goes where no Java method shows it.
func cpuVerdict(r Profiled) (lines []string) {
	// An idle JVM has only its own threads' ticking, which is nobody's concern.
	const notableShare, notablePercent, nearlyFull = 0.3, 2, 0.7
	notable := func(kind cputime.Kind) bool {
		return r.Shares[kind] >= notableShare && r.Shares[kind]*r.CPUPercent >= notablePercent
	}
	has := func(who string, kind cputime.Kind) string {
		return fmt.Sprintf("%s %.0f%% of the CPU", who, 100*r.Shares[kind])
	}
	switch collector := has("The collector has", cputime.GC); {
	case !notable(cputime.GC):
	case float64(r.HeapLeast) >= nearlyFull*float64(r.HeapMax):
		lines = append(lines, fmt.Sprintf("%s, and the heap is nearly full: always over %s of %s.", collector, Bytes(r.HeapLeast), Bytes(r.HeapMax)),
			fmt.Sprintf("`jsa suspects %d` shows what fills it. If all of that is needed, raise -Xmx.", r.PID))
	default:
		lines = append(lines, fmt.Sprintf("%s. `jsa trace gc %d` shows why it runs, and `jsa trace alloc %[2]d` what is allocated.", collector, r.PID))
	}
	if notable(cputime.Compiler) {
		lines = append(lines, fmt.Sprintf("%s, as is usual for a while after a start. If that lasts, see whether the code cache is full in `jsa info %d`.",
			has("The compiler has", cputime.Compiler), r.PID))
	}
	if notable(cputime.VM) {
		lines = append(lines, fmt.Sprintf("%s. `jsa trace safepoints %d` shows what it is asked to do.", has("The rest of the JVM has", cputime.VM), r.PID))
	}
	if notable(cputime.Native) {
		lines = append(lines, fmt.Sprintf("%s. `jsa stack --mixed %d` shows where they are.", has("Threads of native libraries have", cputime.Native), r.PID))
	}
	return lines
}

func busiestThreads(p *Page, r Profiled) {
	const leastShown = 0.0005
	rows := [][]string{{"SHARE", "CPU", "KIND", "NID", "THREAD"}}
	for _, t := range r.Threads {
		rows = append(rows, []string{tenthsOfPercent(t.Share), fmt.Sprintf("%.2f s", t.CPUSeconds), string(t.Kind), strconv.Itoa(t.NativeID), t.Name})
	}
	if r.UnlistedShare >= leastShown && r.Options.Thread == "" {
		at := 1 + len(r.Threads)
		if i := slices.IndexFunc(r.Threads, func(t profile.Thread) bool { return t.Share < r.UnlistedShare }); i >= 0 {
			at = 1 + i
		}
		rows = slices.Insert(rows, at, []string{tenthsOfPercent(r.UnlistedShare), fmt.Sprintf("%.2f s", r.UnlistedShare*r.CPUSeconds), "", "", "(threads that have ended)"})
	}
	if len(rows) > 1 {
		p.Linef("")
		p.Table([]Align{Right, Right, Left, Right, Left}, rows)
		p.LeftOut(r.ThreadsLeftOut, "threads")
	}
}

func sampledThreads(options profile.Options) string {
	if options.Thread != "" {
		return fmt.Sprintf("the threads that fit %q", string(options.Thread))
	} else if options.Mixed {
		return "the Java and compiler threads"
	}
	return "the Java threads"
}

func topMethods(p *Page, r Profiled) {
	whose := sampledThreads(r.Options)
	switch {
	case r.Samples > 0 && r.Wall:
		p.Linef("Methods, as shares of the time of %s, running or waiting:", whose)
	case r.Samples > 0:
		p.Linef("Methods, as shares of the CPU time of %s alone:", whose)
	case !r.Wall && r.Lost == 0:
		p.Linef("No sample of %s was taken while they ran: --wall samples those that wait as well.", whose)
		return
	default:
		return
	}
	methodTable(p, r.Methods, r.Samples)
	p.LeftOut(r.MethodsLeftOut, "methods")
	p.Linef("")
	if len(r.Callers) > 0 {
		p.Linef("Outside the JDK, with the time in it counted for its callers:")
		methodTable(p, r.Callers, r.Samples)
		p.Linef("")
	}
}

func methodTable(p *Page, methods []stackfile.Function, samples int) {
	rows := [][]string{{"SELF", "TOTAL", "METHOD"}}
	for _, m := range methods {
		rows = append(rows, []string{tenthsOfPercent(float64(m.Self) / float64(samples)), tenthsOfPercent(float64(m.Total) / float64(samples)), m.Name})
	}
	p.Table([]Align{Right, Right, Left}, rows)
}

// CallersOfJDK returns the top methods outside the JDK, if one of them owes a tenth of the profile to its calls into it.
func CallersOfJDK(r profile.Result) []stackfile.Function {
	const shown = 5
	own := map[string]int64{}
	for _, m := range r.Methods {
		own[m.Name] = m.Self
	}
	top, _ := Top(r.OutsideJDK, shown)
	top = slices.DeleteFunc(slices.Clone(top), func(m stackfile.Function) bool { return m.Self == 0 })
	if slices.ContainsFunc(top, func(m stackfile.Function) bool { return 10*(m.Self-own[m.Name]) >= int64(r.Samples) }) {
		return top
	}
	return nil
}
