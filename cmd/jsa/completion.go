package main

import (
	"strings"

	"github.com/spf13/cobra"
)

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
