package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/jsa-tools/jsa/internal/cli/completion"
	"github.com/jsa-tools/jsa/internal/remedy"
	"github.com/jsa-tools/jsa/target"
)

// otherNames are what people type for a command, out of habit or as a guess.
var otherNames = map[string][]string{
	"ps":       {"jps", "list", "ls"},
	"info":     {"jinfo", "status"},
	"memory":   {"rss", "nmt", "native"},
	"props":    {"properties", "sysprops"},
	"counters": {"jstat"},
	"histo":    {"heap", "jmap", "histogram", "histo:live"},
	"suspects": {"heap", "leak", "leaks", "oom", "analyze", "analyse"},
	"retained": {"dominators"},
	"path":     {"roots", "why"},
	"query":    {"sql", "oql", "select"},
	"stack":    {"threads", "thread", "threaddump", "deadlock", "deadlocks", "locks"},
	"profile":  {"cpu", "flamegraph"},
	"snapshot": {"core", "gcore"},
	"dump":     {"heapdump", "hprof"},
}

func isPID(word string) bool { return word != "" && strings.Trim(word, "0123456789") == "" }

// explainCommand is for a first word that is no command.
func explainCommand(root *cobra.Command, failure error) error {
	var word string
	if n, _ := fmt.Sscanf(failure.Error(), "unknown command %q", &word); n == 0 || root.HasParent() {
		return nil
	}
	if isPID(word) && root.Runnable() {
		return usagef("a command comes before the pid, as in 'jsa info %s': 'jsa --help' lists them", word)
	}
	if near := root.SuggestionsFor(word); len(near) > 0 {
		return usagef("unknown command %q: did you mean %s?", word, strings.Join(slices.Compact(near), " or "))
	}
	return nil
}

// explainFlag is for the habits of the JDK's tools, which have one dash, and of those that name a pid with a flag.
func explainFlag(cmd *cobra.Command, err error) error {
	unknown, is := errors.AsType[*pflag.NotExistError](err)
	if !is {
		return err
	}
	switch word := cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()); {
	case word == "p", word == "pid":
		return fmt.Errorf("%w (a pid needs no flag)", err)
	case cmd.Flags().Lookup(word) != nil:
		return usagef("unknown flag -%s: write --%[1]s", word)
	}
	return err
}

// explainArguments says what to do about too few or too many arguments, where that can be told.
func explainArguments(cmd *cobra.Command, names, args []string) string {
	takesTarget := slices.Contains(names, "TARGET")
	switch extra := len(args) - len(names); {
	case takesTarget && extra < 0 && !slices.ContainsFunc(args, isPID):
		return " (" + remedy.ListJVMs.Error() + ")"
	case extra != 1 || !takesTarget:
	case cmd.Flags().Lookup("under") != nil && !isPID(args[0]):
		return " (name an object with --under)"
	case cmd.Flags().Lookup("output") != nil && !cmd.Flags().Changed("output") && len(names) == 1:
		return " (name the file with -o)"
	}
	return ""
}

// explainOrder is for a target that was not found because the pid came too early, as it does for jcmd.
func explainOrder(cmd *cobra.Command, err error) error {
	args := cmd.Flags().Args()
	if !errors.Is(err, remedy.ListJVMs) || len(args) != 2 || !isPID(args[0]) || slices.Index(completion.Parameters(cmd), "TARGET") != 1 {
		return err
	}
	return target.Errorf(target.ErrNotFound, "the TARGET comes last: %s %s", cmd.CommandPath(), remedy.CommandLine([]string{args[1], args[0]}))
}
