package trace

import (
	"os"
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/internal/sys/launch"
	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/procfs"
)

// Launch starts a JVM with the flags that suit a kind, and holds it before its first instruction.
// It tells say what it starts, and which flags it had to leave out.
func Launch(command []string, kind Kind, stdout *os.File, say func(string)) (*launch.JVM, error) {
	needed, wanted := flagsFor(kind)
	command, _ = launch.WithFlags(command, wanted)
	command, leftOut := launch.WithFlags(command, needed)
	say("starting " + strings.Join(command, " "))
	warn := func(message string) { say("warning: " + message) }
	for _, message := range leftOut {
		warn(message)
	}
	return launch.Start(command, stdout, warn)
}

// OpenLaunched starts a session on a JVM from Launch. Once the probes are live, Run lets the JVM go
// and calls released. A JVM that does not get that far is ended.
func OpenLaunched(jvm *launch.JVM, released func()) (*Session, error) {
	s, err := openStarting(jvm.PID, launch.Options(jvm.PID))
	if err != nil {
		jvm.Abort()
		return nil, err
	}
	s.held = jvm
	s.live = func() error {
		jvm.Release()
		s.held = nil
		released()
		return nil
	}
	return s, nil
}

// OpenWaiting starts a session on a JVM that has not got far, as under PauseAtStartup.
// With resume, Run removes its pause file once the probes are live.
func OpenWaiting(pid procfs.PID, resume bool) (*Session, error) {
	options := launch.Options(pid)
	s, err := openStarting(pid, options)
	if err != nil {
		return nil, err
	}
	if !resume {
		s.warn("the JVM has not started yet: if it waits under PauseAtStartup, " + remedy.Resume.Error())
		return s, nil
	}
	var file *launch.PauseFile
	if err = uprobe.Check(); err == nil {
		file, err = launch.FindPauseFile(pid, launch.NamedPauseFile(options))
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	s.live = file.Remove
	return s, nil
}

// openStarting is for a process that has loaded libjvm, but has not created the JVM.
// That cannot be asked for its flags yet, so they are taken from its options.
func openStarting(pid procfs.PID, options []string) (*Session, error) {
	s, err := newSession(pid, nil)
	if err != nil {
		return nil, err
	}
	for _, option := range options {
		if option == "-XX:+ExtendedDTraceProbes" {
			s.startFlags = append(s.startFlags, allocFlag, methodFlag, monitorFlag)
		} else if name, on := strings.CutPrefix(option, "-XX:+"); on {
			s.startFlags = append(s.startFlags, name)
		} else if name, off := strings.CutPrefix(option, "-XX:-"); off {
			s.startFlags = slices.DeleteFunc(s.startFlags, func(flag string) bool { return flag == name })
		}
	}
	return s, nil
}

const allocFlag, methodFlag, monitorFlag = "DTraceAllocProbes", "DTraceMethodProbes", "DTraceMonitorProbes"

// flagsFor returns the flags, as "+Name" or "-Name", that a kind needs, and those that make it better where the build has them.
func flagsFor(kind Kind) (needed, wanted []string) {
	switch k := kind.(type) {
	case *ExactAlloc:
		needed, wanted = []string{"+" + allocFlag}, []string{"-" + refillFlag}
	case *Methods:
		needed = []string{"+" + methodFlag}
	case *Monitors:
		wanted = []string{"+" + monitorFlag}
	case *AnyProbe:
		pattern := parsePattern(k.Pattern)
		for name := range strings.FieldsSeq(vmProbes) {
			if flag := describe(name).flag; flag != "" && pattern.fitsProvider(providerVM) && pattern.fitsName(name) && !slices.Contains(needed, "+"+flag) {
				needed = append(needed, "+"+flag)
			}
		}
	}
	return needed, wanted
}
