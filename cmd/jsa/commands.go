package main

import "github.com/spf13/cobra"

// commands lists every command, in the order of the help text.
var commands = []func(*app) *cobra.Command{
	// Each has a file of its own.
	histoCommand,
	instancesCommand,
}
