//go:build !filesonly

package render

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/cputime"
	"github.com/jsa-tools/jsa/internal/analysis/profile"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
)

func TestAFlameGraphSaysHowLittleOfTheCPUItShows(t *testing.T) {
	type shares = map[cputime.Kind]float64
	for _, c := range []struct {
		shares  shares
		options profile.Options
		caveat  bool
		want    string
	}{
		{shares{cputime.Java: 0.02, cputime.GC: 0.98}, profile.Options{}, true, "the Java threads, which had 2.0% of"},
		{shares{cputime.Java: 0.02, cputime.GC: 0.98}, profile.Options{}, true, "<code>jsa suspects 42</code>"},
		{shares{cputime.Java: 0.5, cputime.Compiler: 0.5}, profile.Options{Mixed: true}, false, "<dt>compiler</dt><dd>50.0%"},
		{shares{cputime.Java: 1}, profile.Options{Thread: "<a>"}, true, "&lt;a&gt;&#34;, which had 25.0% of"},
	} {
		stacks := stackfile.New(stackfile.Measure{Name: "samples", Unit: "count"})
		stacks.Add("<a>", []stackfile.Frame{{Function: "run"}}, 1)
		account := profile.Account{CPUSeconds: 1, CPUPercent: 100, Shares: c.shares, Threads: []profile.Thread{{Kind: cputime.Java, Share: 0.25}}}
		r := Profiled{PID: 42, Options: c.options, Result: profile.Result{Account: account, Samples: 1, Stacks: stacks}}
		var page strings.Builder
		if err := ProfileFlame("", r, attach.Report{Complete: true}).Write(&page, stackfile.Options{Format: stackfile.HTML}); err != nil {
			t.Fatal(err)
		}
		_, top, _ := strings.Cut(page.String(), "<body>")
		if top, _, _ = strings.Cut(top, "<section>"); !strings.Contains(top, c.want) || strings.Contains(top, "shows only") != c.caveat {
			t.Errorf("want %q, and a caveat: %v, in %s", c.want, c.caveat, top)
		}
	}
}
