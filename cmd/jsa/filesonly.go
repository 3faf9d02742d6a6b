//go:build !linux || filesonly

package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/attach"
)

// There is no JVM here to guard, and no file that sudo should open.
var stopGuard func(time.Duration) (func(), error)

func guardHost() {}

func (*app) rerun([]string, error) (code int, ran bool) { return 0, false }

var (
	psCommand       = needsLinux("ps")
	doctorCommand   = needsLinux("doctor")
	topCommand      = needsLinux("top")
	profileCommand  = needsLinux("profile")
	traceCommand    = needsLinux("trace")
	probesCommand   = needsLinux("probes")
	metadataCommand = needsLinux("metadata")
)

// needsLinux stands in for a command that is only for JVMs that run.
func needsLinux(name string) func(*app) *cobra.Command {
	return func(*app) *cobra.Command {
		return &cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(*cobra.Command, []string) error {
			_, err := attach.OpenPID(0, attach.Options{})
			return err
		}}
	}
}
