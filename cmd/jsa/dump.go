package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/dump"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func dumpCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "dump TARGET -o FILE",
		Short: "Write a heap dump for MAT, VisualVM or IntelliJ",
		Long: `Write the reachable objects as an HPROF file. No collection is forced, and the JVM is stopped
only while its heap is copied. Without --redact the file holds all that the heap does, secrets included.`,
		Example: `  jsa dump 4242 -o app.hprof
  jsa dump --redact app.snap -o app.hprof.gz`,
		Args: arguments("TARGET"),
	}
	out := a.addOutput(cmd)
	options := dump.Options{Expect: out.expect}
	cmd.Flags().BoolVar(&options.All, "all", false, "include garbage")
	cmd.Flags().BoolVar(&options.Redact, "redact", false, "zero all primitive values, and so all text")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answerInFile(out, args[0], func(ctx context.Context, jvm *attach.Session) (d render.Dumped, err error) {
			if d.Objects, err = dump.Take(ctx, jvm, out, options); err == nil {
				d.Written, err = out.commit(ctx)
			}
			return d, err
		}, render.Dump)
	}
	return cmd
}
