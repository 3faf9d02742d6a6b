//go:build !filesonly

package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/discover"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/cli/sudo"
	"github.com/jsa-tools/jsa/procfs"
	"github.com/jsa-tools/jsa/target"
)

// neverStop lists the commands that only read, and so work beside another tracer.
var neverStop = []string{"compressed-refs", "info", "flags", "counters", "vmstructs", "top"}

func doctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [PID]",
		Short: "Check access to a JVM, and say how to get it",
		Long: `Show every condition of access, which commands will work, and the smallest fix.
Without a pid, check for a JVM of your own user. Nothing is stopped and no setting is changed.`,
		Example: `  jsa doctor
  jsa doctor 4242`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			pid, err := optionalPID(args)
			if err != nil {
				return err
			}
			a.source = onThisHost(pid)
			result, err := discover.Examine(pid, targetCommands(cmd.Root()))
			if err != nil {
				return err
			}
			if a.sudo && sudo.CanCure(result.Verdict) {
				return result.Verdict // the rerun prints the checks
			}
			render.AdviseDoctor(result)
			if err := show(a, pid, result, render.Doctor); err != nil || result.Verdict == nil {
				return err
			}
			return shownError{result.Verdict}
		},
	}
}

func optionalPID(args []string) (procfs.PID, error) {
	if len(args) == 0 {
		return 0, nil
	}
	digits := strings.TrimSpace(args[0])
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, usagef("doctor takes a pid, and got %q", args[0])
	}
	pid, err := strconv.ParseInt(digits, 10, 32)
	if err != nil || pid == 0 {
		return 0, target.Errorf(target.ErrNotFound, "no process has pid %s", digits)
	}
	return procfs.PID(pid), nil
}

func targetCommands(root *cobra.Command) (list []discover.Command) {
	for _, cmd := range root.Commands() {
		if !strings.Contains(cmd.Use, "TARGET") && cmd.Name() != "top" && cmd.Name() != "diff" {
			continue
		}
		command := discover.Command{Name: cmd.Name()}
		if slices.Contains(neverStop, cmd.Name()) {
			command.Need = discover.Reads
		}
		list = append(list, command)
	}
	return list
}
