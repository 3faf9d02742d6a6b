package discover

import (
	"errors"
	"fmt"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/sys/access"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// Need is what a command asks of the kernel.
type Need int

// Most commands stop the JVM.
const (
	Stops Need = iota
	Reads
)

// Command is one of jsa's commands.
type Command struct {
	Name  string `json:"name"`
	Need  Need   `json:"-"`
	Works bool   `json:"works"`
}

// Examination is a diagnosis, and what follows from it.
type Examination struct {
	// PID is 0 if the result is about any JVM of the same user.
	PID procfs.PID `json:"-"`
	access.Diagnosis
	Commands []Command `json:"commands"`
	// Verdict is the error that a command would end with, if there is a PID and it is out of reach.
	Verdict error `json:"-"`
}

// jvmCheck is the check that the process is a JVM that jsa can read.
const jvmCheck access.Name = "jvm"

// Examine runs every check on a process, or with pid 0 those that need none.
func Examine(pid procfs.PID, commands []Command) (Examination, error) {
	facts, err := access.Gather(pid)
	if err != nil {
		return Examination{}, err
	}
	r := Examination{PID: pid, Diagnosis: access.Diagnose(facts)}
	isJVM, is32Bit := true, false
	if pid != 0 {
		release, err := identify(pid, attach.Options{})
		switch {
		case errors.Is(err, target.ErrNotFound):
			return Examination{}, err
		case err == nil:
			r.Checks = append(r.Checks, access.Check{Name: jvmCheck, OK: true, Detail: release})
		case r.CanRead:
			r.Checks = append(r.Checks, access.Check{Name: jvmCheck, Detail: err.Error()})
			isJVM, r.Verdict = false, err
			_, err = identify(pid, attach.Options{Allow32Bit: true})
			is32Bit = err == nil
		}
		if isJVM && !r.CanStop {
			r.Verdict = target.Errorf(target.ErrAccess, "access to process %d is refused", pid)
		}
	}
	for _, c := range commands {
		c.Works = isJVM && (r.CanStop || r.CanRead && c.Need == Reads) || is32Bit && (c.Name == "compressed-refs" || c.Name == "flags")
		r.Commands = append(r.Commands, c)
	}
	return r, nil
}

func identify(pid procfs.PID, options attach.Options) (string, error) {
	jvm, err := attach.OpenPID(pid, options)
	if err != nil {
		return "", err
	}
	defer func() { _ = jvm.Close() }()
	return fmt.Sprintf("HotSpot of JDK %d, with %v", jvm.Release(), jvm.Collector()), nil
}
