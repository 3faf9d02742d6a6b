package main

import "github.com/spf13/cobra"

// addTempDir gives --tmpdir to a command that may copy the heap.
func (a *app) addTempDir(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.tempDir, "tmpdir", "", "keep the copy of the heap in this `directory` if memory is short")
}
