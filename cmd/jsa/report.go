package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/holders"
	"github.com/jsa-tools/jsa/internal/progress"
	"github.com/jsa-tools/jsa/internal/render"
	"github.com/jsa-tools/jsa/internal/report"
)

func reportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report TARGET -o FILE.html",
		Short: "Write one page about the heap, to attach to a ticket",
		Long: `Write one self-contained page: a treemap of holders, the histogram, waste, estimates, and the JVM's
encoding. The JVM is stopped only while its heap is copied, once for all of them.
Without --redact the page holds the command line and some of the heap's strings, which may be secret.`,
		Example: `  jsa report 4242 -o heap.html
  jsa report --redact app.snap -o heap.html`,
		Args: arguments("TARGET"),
	}
	out := a.addOutput(cmd)
	redact := cmd.Flags().Bool("redact", false, "leave out the heap's values, the names of threads and loaders, the command line and the host")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answerInFile(out, args[0], func(ctx context.Context, jvm *attach.JVM) (render.Written, error) {
			r, err := report.Take(ctx, jvm, func(label string, total int64) holders.Meter { return progress.Steps(a.stderr, label, total) })
			if err != nil {
				return render.Written{}, err
			}
			if *redact {
				r.Redact()
			}
			if err := render.ReportHTML(out, r); err != nil {
				return render.Written{}, err
			}
			return out.commit(ctx)
		}, render.WrittenFile)
	}
	return cmd
}
