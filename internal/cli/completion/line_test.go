package completion_test

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/jsa-tools/jsa/heap"
	"github.com/jsa-tools/jsa/internal/cli/completion"
	"github.com/jsa-tools/jsa/internal/testing/heaptest"
)

func TestWordsInTheShell(t *testing.T) {
	heaptest.Each(t, func(t *testing.T, b *heaptest.Builder) {
		b.Class("app.Base", "name")
		b.Class("app.Main$Item", "extends app.Base", "this$0", "static COUNT", "n\x1b[2J", "n\u202e")
		b.Class("app.Ma\x1b[2J")
		b.Class("app.web.Page")
		b.Static("app.Main.ALL", b.Array(b.New("app.Main$Item"), 0))
		for line, want := range map[string]string{
			"":                             "help ,inspect ,layout ",
			"help la":                      "layout ",
			"nothing a":                    "",
			"inspect --u":                  "--under ",
			"layout ap":                    "app.",
			"layout app.":                  "app.Base ,app.Main,app.web.",
			"layout Main$":                 "Main$Item ",
			"layout Base ":                 "",
			"inspect --json Main.":         "Main.ALL,Main.Item",
			"inspect -n ":                  "",
			"inspect -n 3 Main.ALL[0].":    "Main.ALL[0].name,Main.ALL[0].this$0",
			"inspect Main.ALL[1].":         "",
			"inspect Main.ALL.":            "",
			"inspect x --under Main.Item.": "Main.Item.COUNT",
			"inspect --loader b":           "bootstrap ",
			"inspect --under=Main.A":       "--under=Main.ALL",
		} {
			root, inspect := &cobra.Command{Use: "jsa"}, &cobra.Command{Use: "inspect EXPR"}
			root.PersistentFlags().Bool("json", false, "")
			inspect.Flags().String("under", "", "`EXPR`")
			inspect.Flags().String("loader", "", "`LOADER`")
			inspect.Flags().IntP("top", "n", 0, "")
			root.AddCommand(inspect, &cobra.Command{Use: "layout CLASS"}, &cobra.Command{Use: "ps", Hidden: true})
			words := strings.Split(line, " ")
			last := len(words) - 1
			got := completion.InShell(root, words[:last], words[last], func(look func(*heap.Heap)) { look(b.Heap()) })
			if strings.Join(got, ",") != want {
				t.Errorf("%q gives %q, want %q", line, got, want)
			}
		}
	})
}
