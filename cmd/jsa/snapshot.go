package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/render"
)

func snapshotCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot TARGET -o FILE",
		Short: "Save the JVM's state, to study it later or elsewhere",
		Long: `Save the JVM's state as an ELF core that jsa reads anywhere, with no JDK. The JVM is stopped only
while its memory is copied. The file holds all that the JVM does, secrets included.`,
		Example: `  jsa snapshot 4242 -o app.snap
  jsa histo app.snap
  jsa snapshot 4242 -o - | ssh desk 'cat > app.snap'`,
		Args: arguments("TARGET"),
	}
	out := a.addOutput(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return answerInFile(out, args[0], func(ctx context.Context, jvm *attach.Session) (render.Written, error) {
			if _, err := jvm.Snapshot(ctx, out, out.expect); err != nil {
				return render.Written{}, err
			}
			return out.commit(ctx)
		}, render.WrittenFile)
	}
	return cmd
}
