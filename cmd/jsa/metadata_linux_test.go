//go:build !filesonly

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// withFutureFeatures is jsa as a later release might have it: more commands, and more flags on each.
func withFutureFeatures() *cobra.Command {
	root := new(app).rootCommand()
	root.PersistentFlags().Bool("future-global", false, "")
	for _, cmd := range root.Commands() {
		cmd.Flags().Bool("future-values", false, "")
		cmd.AddCommand(&cobra.Command{Use: "future-child"})
	}
	root.AddCommand(&cobra.Command{Use: "future"})
	return root
}

// Whoever adds to this list widens a rule that administrators have already installed.
func TestMetadataAdmitsNothingByDefault(t *testing.T) {
	want := []string{
		"classes: json timeout top",
		"compressed-refs: decode encode json klass timeout",
		"doctor: json timeout",
		"histo: json live timeout top",
		"layout: json loader static timeout",
		"loaders: json timeout top",
		"ps: json quiet timeout",
		"vmstructs: json timeout",
	}
	var got []string
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		words := strings.Fields(cmd.CommandPath())[1:]
		admits := func(args ...string) bool {
			return checkMetadata(withFutureFeatures(), slices.Concat(words, args)) == nil
		}
		var flags []string
		cmd.Flags().AddFlagSet(cmd.InheritedFlags())
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if admits("--"+flag.Name+"=1", "1") {
				flags = append(flags, flag.Name)
			}
		})
		if len(flags) > 0 || admits() || admits("1") {
			got = append(got, strings.Join(words, " ")+": "+strings.Join(flags, " "))
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(withFutureFeatures())
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("admitted:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestMetadataShowsTheHelpOfACommand(t *testing.T) {
	var got, want strings.Builder
	run([]string{"ps", "--help"}, &want, &want)
	if code := run([]string{"metadata", "ps", "-q", "--help"}, &got, &got); code != 0 || got.String() != want.String() {
		t.Errorf("exit %d: %s", code, &got)
	}
}

func TestMetadataRefusesOtherSpellings(t *testing.T) {
	// No process has this pid, so whatever gets through ends with another code.
	const pid = "99999999"
	for _, line := range []string{
		"histo|core", "histo|--|core", "histo|PID|PID", "histo|PID |--json", "classes|PID|Main", "--json|inspect|layout|PID",
		"--max-pause|1h|histo|PID", "histo|PID|--max-pause=1h", "--timeout|histo|stack|PID", "--|stack|PID", "histo|--sudo|PID",
		"metadata|stack|PID", "help|stack", "__complete|inspect|", "histo PID", "ps|-qo",
		"histo|--help=false|--max-pause=1h|PID", "histo|--help=false|core",
	} {
		var out strings.Builder
		args := strings.Split("metadata|"+strings.ReplaceAll(line, "PID", pid), "|")
		if code := run(args, &out, &out); code != int(exitUsage) {
			t.Errorf("%q: exit %d: %s", args, code, &out)
		}
	}
	// The original sudo joins the arguments with spaces before it matches them.
	var out strings.Builder
	if code := run([]string{"metadata --json", "stack", pid}, &out, &out); code != int(exitUsage) {
		t.Errorf("a space in the first word: exit %d: %s", code, &out)
	}
	if code := run([]string{"metadata", "--json", "histo", "--top", "3", pid}, &out, &out); code != int(exitNoTarget) {
		t.Errorf("an allowed line: exit %d: %s", code, &out)
	}
}
