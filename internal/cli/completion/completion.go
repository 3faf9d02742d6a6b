// Package completion finds the words that a shell offers on Tab: the pids of JVMs, and the names of
// their classes, and in `jsa shell` of fields too. It stops no JVM. A shell may expand what it is offered and will paste it into a
// command line, so text from a target is passed on only if no shell gives it a meaning.
package completion

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/procfs"
)

// running is a JVM, and its main class or jar.
type running struct {
	PID     procfs.PID
	Program string
}

// patience is the longest that a Tab may take, unless the line has a --timeout.
const patience = 2 * time.Second

// Add completes the arguments of the commands below cmd, by their names in each usage line. timeout is where the line's --timeout is put.
func Add(cmd *cobra.Command, timeout *time.Duration) {
	for _, sub := range cmd.Commands() {
		if Add(sub, timeout); !sub.HasSubCommands() && sub.ValidArgs == nil {
			sub.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
				ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(*timeout, patience))
				defer cancel()
				return completeArgument(ctx, cmd, args, typed)
			}
		}
	}
}

// Parameters returns the names of a command's arguments, from its usage line. One that may be left out is in brackets.
func Parameters(cmd *cobra.Command) []string {
	usage, _, _ := strings.Cut(cmd.Use, " -")
	return strings.Fields(usage)[1:]
}

func completeArgument(ctx context.Context, cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	parameters := Parameters(cmd)
	if len(args) >= len(parameters) {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	parameter := parameters[len(args)]
	if strings.HasPrefix(parameter, "[") && len(args)+1 < len(parameters) {
		parameter = parameters[len(args)+1]
	}
	takesFile := slices.Contains([]string{"TARGET", "A", "B"}, parameter)
	switch {
	case takesFile || strings.Contains(parameter, "PID"):
		var pids []cobra.Completion
		for _, jvm := range runningJVMs(ctx) {
			if strings.HasPrefix(jvm.PID.String(), typed) {
				pids = append(pids, cobra.CompletionWithDesc(jvm.PID.String(), jvm.Program))
			}
		}
		if takesFile && len(pids) == 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return pids, cobra.ShellCompDirectiveNoFileComp
	case parameter == "CLASS":
		return classNames(ctx, typed), cobra.ShellCompDirectiveNoFileComp
	case strings.Contains(parameter, "CLASS") || parameter == "EXPR":
		// A field or a method may follow.
		return classNames(ctx, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}
