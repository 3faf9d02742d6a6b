//go:build !filesonly

package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// metadataWord is all that the sudoers rule checks, since sudo-rs matches nothing but fixed words and a final *.
const metadataWord = "metadata"

// grant is what the metadata rule allows of one command.
type grant struct {
	flags []string
	// names is how many arguments may precede the pid.
	names int
}

// metadataGrants is a security boundary: root runs these for people who must not see any value, open any file or pause
// a JVM for longer than the default. Whatever is not listed is refused. Each command also has --json, --timeout and --help.
var metadataGrants = map[string]grant{
	"jsa classes":         {flags: []string{"top"}, names: 1},
	"jsa compressed-refs": {flags: []string{"klass", "decode", "encode"}},
	"jsa doctor":          {},
	"jsa histo":           {flags: []string{"live", "top"}},
	"jsa layout":          {flags: []string{"static", "loader"}, names: 1},
	"jsa loaders":         {flags: []string{"top"}},
	"jsa ps":              {flags: []string{"quiet"}},
	"jsa vmstructs":       {names: 1},
}

func metadataCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   metadataWord + " COMMAND...",
		Short: "Run a command only if it shows no value, for a sudoers rule",
		Long: `Run a command only if it shows no value from the heap, and only on a pid. A sudoers rule that grants
"jsa metadata *" grants no more than that. --sudo adds the word by itself for those who have such a rule.

The commands are ` + metadataCommands() + ".",
		Example:            `  sudo jsa metadata histo 4242`,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) == 1 && (args[0] == "--help" || args[0] == "-h") {
				return cmd.Help()
			}
			a.started = false
			if err := checkMetadata(new(app).rootCommand(), args); err != nil {
				return err
			}
			return a.execute(a.rootCommand(), args)
		},
	}
}

func metadataCommands() string {
	return strings.ReplaceAll(strings.Join(slices.Sorted(maps.Keys(metadataGrants)), ", "), "jsa ", "")
}

// checkMetadata reads a command line with the parser that will run it, but sets no flag.
func checkMetadata(root *cobra.Command, args []string) error {
	cmd, rest, err := root.Find(args)
	granted, listed := metadataGrants[cmd.CommandPath()]
	if err != nil || !listed {
		return usagef("metadata allows only the commands %s", metadataCommands())
	}
	cmd.InitDefaultHelpFlag()
	flags := cmd.Flags()
	flags.AddFlagSet(cmd.InheritedFlags())
	err = flags.ParseAll(rest, func(flag *pflag.Flag, _ string) error {
		if !slices.Contains([]string{"json", "timeout", "help"}, flag.Name) && !slices.Contains(granted.flags, flag.Name) {
			return usagef("metadata does not allow --%s", flag.Name)
		}
		return nil
	})
	if err != nil {
		return usagef("%v", err)
	}
	if n := flags.NArg(); n > granted.names+1 || n > 0 && !isPID(flags.Arg(n-1)) {
		return usagef("metadata allows only one pid as the target, and got %q", flags.Args())
	}
	return nil
}
