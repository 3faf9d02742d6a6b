package render

import (
	"strings"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
)

// advice says each remedy in flags and commands. {pid} stands for the target's.
var advice = map[remedy.Remedy]string{
	remedy.LongerPause:  "allow a longer pause with --max-pause",
	remedy.MorePause:    "allow more with --max-pause",
	remedy.Sysroot:      "name a directory that holds the same build with --sysroot",
	remedy.TempDir:      "--tmpdir",
	remedy.BeRoot:       "run as root, or add --sudo",
	remedy.RerunAsRoot:  "add --sudo, or run",
	remedy.Diagnose:     "see `jsa doctor {pid}`",
	remedy.OpenCore:     "jsa histo CORE",
	remedy.Only32Bit:    "on which only compressed-refs and flags work",
	remedy.StateOptions: "state the JVM's options with --assume",
	remedy.PickLoader:   "pick one with --loader",
	remedy.FindInstance: "start from an object, which `jsa instances` can find",
	remedy.RawFields:    "go on through its fields, which --raw shows",

	remedy.DiagnoseEach: "'jsa doctor PID' says why",
	remedy.ListJVMs:     "'jsa ps' lists the JVMs",
	remedy.FindPath:     "`jsa path` tells what reaches it",
	remedy.Snapshot:     "`jsa snapshot` keeps them",
	remedy.ShowLess:     "lower --depth or --top",
	remedy.DumpStacks:   "use jsa stack",
	remedy.ListVirtual:  "--virtual lists all",
	remedy.HigherRate:   "--rate 1000 sees more of them",
	remedy.StopThreads:  "--sampler ptrace shows their whole stacks",
	remedy.DumpVirtual:  "jsa stack --virtual shows where they wait",
	remedy.PauseLimit:   "--max-pause",

	remedy.ListProbes:      "'jsa probes' lists what can be traced",
	remedy.ListAllProbes:   "'jsa probes {pid}' lists them",
	remedy.ListJNIProbes:   "'jsa probes hotspot_jni: {pid}' lists them",
	remedy.SummaryOnly:     "add --summary",
	remedy.AllowOverhead:   "raise --max-overhead, or use 'jsa profile'",
	remedy.TraceSafepoints: "'jsa trace safepoints' does",
	remedy.CountExactly:    "use --exact",
	remedy.ExactCount:      "--exact",
	remedy.Histogram:       "'jsa histo'",
	remedy.SampleAllocs:    "'jsa trace alloc' samples allocations",
	remedy.Profile:         "'jsa profile' shows where the time goes",
	remedy.FindLocks:       "'jsa stack' shows who waits for which lock, and 'jsa profile --wall' for how long",
	remedy.Timeout:         "--timeout",
	remedy.Resume:          "remove its pause file, as --resume does",
}

// Advise puts flags and commands in place of the remedies in a message about a process.
func Advise(message string, pid procfs.PID) string {
	for r, words := range advice {
		if strings.Contains(message, string(r)) {
			message = strings.ReplaceAll(message, string(r), strings.ReplaceAll(words, "{pid}", pid.String()))
		}
	}
	return withOwnCommand(message)
}

// AdviseStack puts flags and commands in the reasons for which threads are incomplete.
func AdviseStack(d stack.Dump, pid procfs.PID) {
	for _, t := range d.Threads {
		for ; t != nil; t = t.Mounted {
			if t.Unreadable != "" {
				t.Unreadable = Advise(t.Unreadable, pid)
			}
		}
	}
}

func adviseAll(messages []string, pid procfs.PID) []string {
	advised := make([]string, len(messages))
	for i, message := range messages {
		advised[i] = Advise(message, pid)
	}
	return advised
}
