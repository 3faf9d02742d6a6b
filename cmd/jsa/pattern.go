package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/readout"
)

const patternHelp = `

PATTERN is any part of a name, in any case. With * or ? it must cover the whole name.`

// patternAndTarget accepts a target, and one argument before it.
func patternAndTarget(cmd *cobra.Command, args []string) error {
	if len(args) == 1 || len(args) == 2 {
		return nil
	}
	return fmt.Errorf("%s takes a TARGET, after at most one pattern (quote a * against the shell), and got %q", cmd.Name(), args)
}

func splitPattern(args []string) (pattern readout.Pattern, target string) {
	if len(args) == 2 {
		return readout.Pattern(args[0]), args[1]
	}
	return "", args[0]
}
