package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/cli/render"
)

// adaptHelp makes help a command like the others, with an object where each line of stdout must be one.
func (a *app) adaptHelp(root *cobra.Command) {
	root.Long = "Each command answers from the one moment of " + a.held.name + ` that the shell holds.
Quotes group words, and nothing is expanded. Tab completes, Ctrl-R searches the history, and Ctrl-C ends a command.`
	root.Example = "  retained\n  retained --under com.acme.Registry.SESSIONS\n  help inspect"
	root.RunE = nil
	_ = root.Flags().MarkHidden("version")
	root.SetHelpCommand(&cobra.Command{
		Use: "help [COMMAND]", Short: "List the commands, or explain one", GroupID: aboutSetup,
		RunE: func(_ *cobra.Command, args []string) error {
			cmd, _, err := root.Find(args)
			if err != nil {
				return usagef("there is no command %q: help lists them", args[0])
			}
			return cmd.Help()
		},
	})
	printHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		var text strings.Builder
		cmd.SetOut(&text)
		printHelp(cmd, args)
		_ = showFrom(a, a.source, helpText{strings.NewReplacer("\n  jsa ", "\n  ", `"jsa `, `"`).Replace(text.String())}, printHelpText)
	})
}

type helpText struct {
	Help string `json:"help"`
}

func printHelpText(p *render.Page, h helpText) {
	for line := range strings.Lines(h.Help) {
		p.Linef("%s", strings.TrimSuffix(line, "\n"))
	}
}

// withoutTarget keeps the examples that are of the manual's JVM and take no more than jsa.
func withoutTarget(examples string) string {
	var kept []string
	for line := range strings.SplitSeq(examples, "\n") {
		if strings.Contains(line, " 4242") && !strings.ContainsAny(line, "|>") {
			kept = append(kept, strings.NewReplacer("jsa ", "", " 4242", "").Replace(line))
		}
	}
	return strings.Join(kept, "\n")
}
