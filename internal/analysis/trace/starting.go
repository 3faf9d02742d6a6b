package trace

import (
	"slices"
	"strings"

	"github.com/jsa-tools/jsa/internal/sys/uprobe"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/ptrace"
	"github.com/jsa-tools/jsa/vmstructs"
)

// OpenStarting starts a session on a process that has loaded libjvm, but has not created the JVM.
// That cannot be asked for its flags yet, so they are taken from its options.
func OpenStarting(pid procfs.PID, options []string) (*Session, error) {
	process, err := ptrace.Open(pid)
	if err != nil {
		return nil, err
	}
	var library *uprobe.File
	var s *Session
	tables, err := vmstructs.Load(process)
	if err == nil {
		library, err = uprobe.OpenMapped(process, tables.Library.First)
	}
	if err == nil {
		s, err = Open(pid, library)
	}
	if err != nil {
		_ = process.Close()
		return nil, err
	}
	s.process, s.tables = process, tables
	for _, option := range options {
		if option == "-XX:+ExtendedDTraceProbes" {
			s.StartFlags = append(s.StartFlags, allocFlag, methodFlag, monitorFlag)
		} else if name, on := strings.CutPrefix(option, "-XX:+"); on {
			s.StartFlags = append(s.StartFlags, name)
		} else if name, off := strings.CutPrefix(option, "-XX:-"); off {
			s.StartFlags = slices.DeleteFunc(s.StartFlags, func(flag string) bool { return flag == name })
		}
	}
	return s, nil
}

const allocFlag, methodFlag, monitorFlag = "DTraceAllocProbes", "DTraceMethodProbes", "DTraceMonitorProbes"

// Flags returns the flags, as "+Name" or "-Name", that a kind needs, and those that make it better where the build has them.
func Flags(kind Kind) (needed, wanted []string) {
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
