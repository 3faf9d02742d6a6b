package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/cli/suggest"
)

// completionPatience is the longest that a Tab may take.
const completionPatience = 2 * time.Second

// addCompletion completes the arguments of the commands below cmd, by their names in each usage line.
func addCompletion(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		if addCompletion(sub); !sub.HasSubCommands() && sub.ValidArgs == nil {
			sub.ValidArgsFunction = completeArgument
		}
	}
}

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	usage, _, _ := strings.Cut(cmd.Use, " -")
	parameters := strings.Fields(usage)[1:]
	if len(args) >= len(parameters) {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	parameter := parameters[len(args)]
	if strings.HasPrefix(parameter, "[") && len(args)+1 < len(parameters) {
		parameter = parameters[len(args)+1]
	}
	ctx, cancel := context.WithTimeout(context.Background(), completionPatience)
	defer cancel()
	takesFile := slices.Contains([]string{"TARGET", "A", "B"}, parameter)
	switch {
	case takesFile || strings.Contains(parameter, "PID"):
		var pids []cobra.Completion
		for _, jvm := range suggest.JVMs(ctx) {
			if strings.HasPrefix(jvm.PID.String(), typed) {
				pids = append(pids, cobra.CompletionWithDesc(jvm.PID.String(), jvm.Program))
			}
		}
		if takesFile && len(pids) == 0 {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return pids, cobra.ShellCompDirectiveNoFileComp
	case parameter == "CLASS":
		return suggest.Classes(ctx, typed), cobra.ShellCompDirectiveNoFileComp
	case strings.Contains(parameter, "CLASS") || parameter == "EXPR":
		// A field or a method may follow.
		return suggest.Classes(ctx, typed), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func completionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh or fish",
		Long: `Print the completion script for bash, zsh or fish. It offers commands, flags, the pids of JVMs and the
names of their classes, and stops no JVM. The packages install it; bash also needs bash-completion.`,
		Example:   `  source <(jsa completion bash)`,
		Args:      arguments("SHELL"),
		ValidArgs: []cobra.Completion{"bash", "zsh", "fish"},
		RunE: func(cmd *cobra.Command, args []string) error {
			const withDescriptions = true
			switch args[0] {
			case "bash":
				return cmd.Root().GenBashCompletionV2(a.stdout, withDescriptions)
			case "zsh":
				return cmd.Root().GenZshCompletion(a.stdout)
			case "fish":
				return cmd.Root().GenFishCompletion(a.stdout, withDescriptions)
			}
			return usagef("completion takes one of %s, and got %q", strings.Join(cmd.ValidArgs, ", "), args[0])
		},
	}
}
