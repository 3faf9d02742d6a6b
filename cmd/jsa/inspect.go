package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/internal/analysis/inspect"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/cli/outfile"
	"github.com/jsa-tools/jsa/internal/cli/render"
	"github.com/jsa-tools/jsa/internal/lookup/expr"
)

// Where long arrays, collections and strings are cut, unless --top says otherwise.
const (
	inspectTextElements, inspectTextChars = 100, 1000
	inspectJSONElements, inspectJSONChars = 10_000, 1 << 16
)

func inspectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inspect EXPR TARGET",
		Short: "Show an object, a static field or a class's static fields",
		Long: `Show an object's mark word and fields, following references to --depth. Strings, boxes, enums,
times, big numbers, atomics and the like show as values, and the JDK's collections as their elements.

EXPR is an address, a static field, a class or thread "NAME", then any .field, [index] and ["key"]
steps. An index works on arrays, lists, sets and queues; in a map, a number is a boxed key.
A local is thread "NAME" in METHOD().name, or thread "NAME" frame[3].name.
Write x.super.name for a hidden field, and C.class for a Class.

With -o, all of an array, a String or a buffer goes to a file: primitives as they are stored, text
as UTF-8, and a buffer from 0 to its capacity, whatever its position and limit.`,
		Example: `  jsa inspect 'com.acme.Config.INSTANCE.pools["main"].workers[3].name' 4242
  jsa inspect 0x7ff8a1230 --depth 4 4242
  jsa inspect java.lang.System 4242
  jsa inspect com.acme.Upload.last.body -o body.bin 4242`,
		Args: arguments("EXPR", "TARGET"),
	}
	var query inspect.Query
	flags := cmd.Flags()
	flags.IntVar(&query.Depth, "depth", 2, "open this many levels; 1 is the object's own fields or elements")
	flags.BoolVar(&query.Raw, "raw", false, "show the fields of collections and of all that shows as a value")
	flags.StringVar(&query.Loader, "loader", "", loaderUsage)
	top := a.addTop(cmd, inspectTextElements)
	flags.Lookup("top").Usage = "show the first N elements of each array or collection (10000 in JSON unless this is given); 0 for all, and whole strings"
	out := a.addOptionalOutput(cmd, "save the content of an array, a String or a buffer in this `file`", outfile.CreateVerbatim)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if query.Expr, err = expr.Parse(args[0]); err != nil {
			return usagef("%w", err)
		}
		if flags.Changed("output") {
			return saveContent(cmd, out, query, args[1])
		} else if out.force {
			return usagef("--force needs -o")
		}
		if query.Depth < 0 || query.Depth > inspect.MaxDepth {
			return usagef("--depth must be from 0 to %d", inspect.MaxDepth)
		}
		query.Elements, query.Text, query.Both = top.limit(), inspectTextChars, a.json
		switch {
		case top.given && query.Elements == 0:
			query.Text = 0
		case a.json && !top.given:
			query.Elements, query.Text = inspectJSONElements, inspectJSONChars
		case a.json:
			query.Text = inspectJSONChars
		}
		return answer(a, args[1], func(ctx context.Context, jvm *attach.Session) (render.Inspection, error) {
			value, err := inspect.Take(ctx, jvm, query)
			return render.Inspection{Root: value}, err
		}, render.Inspect)
	}
	return cmd
}

func saveContent(cmd *cobra.Command, out *output, query inspect.Query, target string) error {
	for _, flag := range []string{"depth", "raw", "top"} {
		if cmd.Flags().Changed(flag) {
			return usagef("-o saves all of the content, so --%s does not go with it", flag)
		}
	}
	return answerInFile(out, target, func(ctx context.Context, jvm *attach.Session) (saved render.Saved, err error) {
		if saved.Window, err = inspect.Save(ctx, jvm, query, out, out.expect); err == nil {
			saved.Written, err = out.commit(ctx)
		}
		return saved, err
	}, render.SavedContent)
}
