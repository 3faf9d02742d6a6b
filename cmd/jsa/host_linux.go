//go:build !filesonly

package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/jsa-tools/jsa/internal/cli/screen"
	"github.com/jsa-tools/jsa/internal/cli/sudo"
	"github.com/jsa-tools/jsa/internal/sys/backstop"
	"github.com/jsa-tools/jsa/internal/sys/invoker"
	"github.com/jsa-tools/jsa/internal/sys/memlimit"
)

// stopGuard releases the JVM if jsa cannot.
var stopGuard = backstop.Arm

// guardHost keeps jsa within the cores and the memory that it may take, and makes it the first to go if the machine runs out.
func guardHost() {
	keepToCPUQuota()
	if ran, code, err := memlimit.Supervise(); err != nil {
		abort(err)
	} else if ran {
		os.Exit(code)
	}
	invoker.VolunteerForOOMKill()
	go func() {
		if err := watchMemory(); err != nil {
			abort(err)
		}
	}()
}

func watchMemory() (err error) {
	defer catchPanic(&err)
	memlimit.Watch(abort)
	return nil
}

// abort reports a failure from outside the command, and exits. The kernel then releases the JVM.
func abort(err error) {
	screen.Abandon()
	a := newApp(os.Stdout, os.Stderr)
	a.json, a.jsonLines = slices.Contains(os.Args, "--json"), slices.ContainsFunc(os.Args, func(arg string) bool {
		return arg == "trace" || arg == "shell" || arg == "top"
	})
	os.Exit(int(a.finish(err)))
}

// rerun runs the command again through sudo if that is wanted and would help, and gives the exit code of that run.
func (a *app) rerun(args []string, refusal error) (code int, ran bool) {
	if !a.sudo || !sudo.CanCure(refusal) {
		return 0, false
	}
	args, narrowing := sudo.Arguments(args, a.flags, refusal), ""
	if checkMetadata(new(app).rootCommand(), args) == nil {
		narrowing = metadataWord
	}
	code, err := sudo.Run(args, narrowing, a.stdout, a.stderr)
	if err != nil {
		return int(a.finish(fmt.Errorf("%w; --sudo failed: %s", refusal, err.Error()))), true
	}
	return code, true
}
