package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func reportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report TARGET -o FILE.html",
		Short: "Write one page about the heap, to attach to a ticket",
		Long: `Write one self-contained page: the suspects, a treemap of holders, the classes, waste, the RSS, grouped threads,
estimates, and the JVM's encoding. The JVM is stopped once for all of them, as for a snapshot.
Without --values the page holds no value from the heap, and no argument but the JVM's -X options.`,
		Example: `  jsa report 4242 -o heap.html
  jsa report --redact app.snap -o heap.html`,
		Args: arguments("TARGET"),
	}
	out := a.addOutput(cmd)
	values := cmd.Flags().Bool("values", false, "put in the command line and the most duplicated values, which may be secret")
	redact := cmd.Flags().Bool("redact", false, "also leave out the names of threads, loaders and the host")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		disclosure := report.Usual
		switch {
		case *values && *redact:
			return usagef("--values and --redact exclude each other")
		case *values:
			disclosure = report.WithValues
		case *redact:
			disclosure = report.Redacted
		}
		return answerInFile(out, args[0], func(ctx context.Context, jvm *attach.Session) (render.Written, error) {
			r, err := report.Take(ctx, jvm, disclosure, a.holdersStage)
			if err != nil {
				return render.Written{}, err
			}
			if err := render.ReportHTML(out, r); err != nil {
				return render.Written{}, err
			}
			return out.commit(ctx)
		}, render.WrittenFile)
	}
	return cmd
}
