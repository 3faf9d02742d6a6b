// Package discover finds the JVMs of this machine, and says whether jsa can get at one. It stops none of them.
package discover

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// List is the result of `jsa ps`, in order of pid.
type List struct {
	JVMs []JVM `json:"jvms"`
	// Refusal is set if more rights would show more.
	Refusal error `json:"-"`
}

// JVM is one process. Its command line is the kernel's, which any user can read; the JVM's own
// copy would show what argument files hold.
type JVM struct {
	PID     procfs.PID `json:"pid"`
	User    string     `json:"user"`
	Command string     `json:"command"`
	// Program is the command line from the main class or jar on, or from the name of a program that embeds the JVM.
	Program     string            `json:"program,omitzero"`
	JavaVersion string            `json:"java_version,omitzero"`
	Collector   hotspot.Collector `json:"collector,omitzero"`
	// Problem says why the version and the collector are missing.
	Problem string `json:"problem,omitzero"`

	refused bool
}

const (
	atOnce = 16
	// patience is for one process. Reading it can block in the kernel for as long as its memory map is locked.
	patience = 5 * time.Second
)

// JVMs lists the JVMs. Only with details does it read their memory.
func JVMs(ctx context.Context, details bool) (List, attach.Report, error) {
	pids, err := procfs.Processes()
	if err != nil {
		return List{}, attach.Report{}, err
	}
	found, done := make([]atomic.Pointer[JVM], len(pids)), make([]atomic.Bool, len(pids))
	var waiting sync.WaitGroup
	turns := make(chan struct{}, atOnce)
	for i := 0; i < len(pids) && ctx.Err() == nil; i++ {
		turns <- struct{}{}
		waiting.Go(func() {
			limited, cancel := context.WithTimeout(ctx, patience)
			go func() {
				defer cancel()
				find(pids[i], details, &found[i])
				done[i].Store(true)
			}()
			<-limited.Done()
			<-turns
		})
	}
	waiting.Wait()

	var list List
	late, refused := 0, 0
	for i := range pids {
		if !done[i].Load() {
			late++
		}
		if jvm := found[i].Load(); jvm != nil {
			list.JVMs = append(list.JVMs, *jvm)
			if jvm.refused {
				refused++
			}
		}
	}
	report := attach.Report{Complete: late == 0}
	if late > 0 {
		report.Warnings = append(report.Warnings, fmt.Sprintf("%d of the processes could not be read in time, so JVMs may be missing", late))
	}
	if refused > 0 {
		list.Refusal = target.Errorf(target.ErrAccess, "access to %d of the JVMs is refused: %w", refused, remedy.DiagnoseEach)
		report.Warnings = append(report.Warnings, list.Refusal.Error())
	}
	if procfs.HidesProcesses() {
		list.Refusal = target.Errorf(target.ErrAccess, "/proc hides other users' processes (hidepid), so their JVMs are missing: %w", remedy.BeRoot)
		report.Warnings = append(report.Warnings, list.Refusal.Error())
	}
	return list, report, nil
}

// find stores what it knows at each step, since it may never come back from the next.
func find(pid procfs.PID, details bool, found *atomic.Pointer[JVM]) {
	args, _ := procfs.CommandLine(pid)
	if len(args) == 0 || !attach.IsJVM(pid, args[0]) {
		return
	}
	status, err := procfs.Status(pid)
	if err != nil {
		return
	}
	row := JVM{PID: pid, User: strconv.Itoa(status.UID), Command: strings.Join(args, " ")}
	if account, err := user.LookupId(row.User); err == nil {
		row.User = account.Username
	}
	if host := attach.Host(pid, args[0]); host != "" {
		row.Program = strings.Join(slices.Concat([]string{host}, args[1:]), " ")
	} else if program, rest := attach.Program(args); program != "" {
		row.Program = strings.Join(slices.Concat([]string{program}, rest), " ")
	}
	if details {
		unread := row
		unread.Problem = "not read in time"
		found.Store(&unread)
		switch err := row.describe(); {
		case errors.Is(err, target.ErrNotFound):
			found.Store(nil)
			return
		case err != nil:
			row.Problem, row.refused = err.Error(), errors.Is(err, target.ErrAccess)
		}
	}
	found.Store(&row)
}

func (row *JVM) describe() (err error) {
	// One JVM's damaged memory must not cost the whole list.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error, which is a bug in jsa: %v", cause)
		}
	}()
	jvm, err := attach.OpenPID(row.PID, attach.Options{Allow32Bit: true})
	if err != nil {
		return err
	}
	defer func() { _ = jvm.Close() }()
	row.Collector = jvm.Collector()
	row.JavaVersion, err = attach.Peek(jvm, func(v *attach.View) (string, error) { return readout.ReadProduct(v).JavaVersion, nil })
	return err
}
