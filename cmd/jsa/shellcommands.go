package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/cli/completion"
)

// adaptToShell takes TARGET out of each command that has one, and refuses the others. So a new command needs no line here.
func (a *app) adaptToShell(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		parameters := completion.Parameters(cmd)
		at := slices.IndexFunc(parameters, func(p string) bool { return p == "TARGET" || p == "B" })
		switch name := cmd.Name(); {
		case name == "version":
		case name == "shell", name == "completion", name == "metadata":
			refuse(cmd, name+" does not work inside the shell")
		case at < 0, name == "profile", name == "top":
			refuse(cmd, name+" needs a running JVM, and the shell holds only one moment: run it outside")
		default:
			a.supplyTarget(cmd, parameters, at)
		}
	}
	root.AddCommand(&cobra.Command{
		Use: "exit", Aliases: []string{"quit"}, Short: "Leave the shell", GroupID: aboutSetup, Args: arguments(),
		RunE: func(*cobra.Command, []string) error { return errLeave },
	})
	_ = root.PersistentFlags().MarkHidden("sudo")
	a.adaptHelp(root)
}

func refuse(cmd *cobra.Command, why string) {
	cmd.ResetCommands()
	cmd.ResetFlags()
	cmd.Hidden, cmd.DisableFlagParsing, cmd.Long, cmd.Example = true, true, why, ""
	cmd.Args = func(*cobra.Command, []string) error { return usagef("%s", why) }
	cmd.RunE = cmd.Args
}

// supplyTarget has a command find the held target as its parameter at.
func (a *app) supplyTarget(cmd *cobra.Command, parameters []string, at int) {
	cmd.Use = strings.Replace(cmd.Use, " "+parameters[at], "", 1)
	if cmd.Example = withoutTarget(cmd.Example); parameters[at] == "B" {
		cmd.Long += "\n\nThe shell's moment is B. To make it A, name both: " + cmd.Name() + " " + a.held.name + " OTHER"
	}
	check, run := cmd.Args, cmd.RunE
	var whole []string
	cmd.Args = func(cmd *cobra.Command, typed []string) (err error) {
		if whole, err = a.held.fillIn(cmd.Name(), parameters, at, typed); err != nil {
			return err
		}
		if len(whole) == 1 || !comparesTargets(parameters) {
			for _, flag := range []string{"assume", "sysroot"} {
				if cmd.Flags().Changed(flag) {
					return usagef("--%s applies when a target is opened: give it to 'jsa shell'", flag)
				}
			}
		}
		return check(cmd, whole)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return run(cmd, whole) }
}

// comparesTargets holds for A B, and for a TARGET that another may follow.
func comparesTargets(parameters []string) bool { return parameters[len(parameters)-1] != "TARGET" }

// fillIn returns the arguments that a command would have outside the shell. They may be typed so already.
func (h *heldTarget) fillIn(command string, parameters []string, at int, typed []string) ([]string, error) {
	own := slices.Delete(slices.Clone(parameters), at, at+1)
	required := len(slices.DeleteFunc(slices.Clone(own), func(p string) bool { return p[0] == '[' }))
	last := len(typed) - 1
	if comparesTargets(parameters) {
		switch others := slices.DeleteFunc(slices.Clone(typed), h.isCalled); {
		case len(others) < required || len(typed) > len(others)+1:
			return nil, usagef("%s needs another target to compare with: %s is the moment that the shell holds", command, h.name)
		case len(others) < len(typed):
			return typed, nil
		}
	} else if last >= required && h.isCalled(typed[last]) && (last >= len(own) || !h.mayBePattern(typed[last])) {
		typed = typed[:last]
	}
	if len(typed) < required || len(typed) > len(own) {
		if command == "retained" {
			return nil, usagef("in the shell of %s, retained takes no arguments, and got %q: name an object with --under", h.name, typed)
		}
		return nil, fmt.Errorf("in the shell of %s, %s takes the arguments %v, and got %q", h.name, command, own, typed)
	}
	return slices.Insert(slices.Clone(typed), min(at, len(typed)), h.name), nil
}

// mayBePattern holds for the name of a main class, as in `classes Shop`.
func (h *heldTarget) mayBePattern(name string) bool {
	return h.wasLive && name != h.source.PID.String()
}
