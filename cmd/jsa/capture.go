package main

import (
	"os"

	"github.com/spf13/cobra"
)

// addTempDir gives --tmpdir to a command that may copy the heap.
func (a *app) addTempDir(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.tempDir, "tmpdir", "", "keep the copy of the heap in this `directory` if memory is short")
}

// volunteerForOOMKill makes this process the OOM killer's first choice, ahead of the JVM.
// Raising the score needs no privilege, and where /proc is read-only there is nothing else to do.
func volunteerForOOMKill() {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
