package render

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
)

func TestUnderComparesWithTheTotalThatRetainedStates(t *testing.T) {
	for want, under := range map[string]*holders.Holder{
		"700 B strongly held\n":                                     nil,
		"retains 100 B of 700 B\n":                                  {Retained: 100},
		"retains 100 B of the 300 B that waits for the finalizer\n": {Retained: 100, Finalizable: true},
	} {
		var out strings.Builder
		page := NewPage(&out)
		Retained(page, holders.Tree{Total: 1000, Finalizable: 300, Under: under})
		if err := page.Flush(); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("want %q in %q: %v", want, &out, err)
		}
	}
}

func TestRetainedLeadsWithTheFieldAndFitsItsLines(t *testing.T) {
	long := strings.Repeat("很long.", 30)
	named := func(h holders.Holder, steps ...string) holders.Holder {
		h.Path, h.Address, h.SourceClass = holders.Route{Steps: steps}, 0x7f0000001000, "org.example."+h.SourceClass
		h.Expr = h.Path.String()
		return h
	}
	manager := named(holders.Holder{Field: "Context.manager", SourceClass: "Manager", Count: 1, Retained: 1000}, long, ".manager")
	manager.Mostly = []holders.Holder{
		named(holders.Holder{Field: "Manager.sessions", Step: ".sessions", SourceClass: "Map", Count: 1, Retained: 990}, long, ".manager", ".sessions"),
		named(holders.Holder{Step: "[*]", SourceClass: "Session", Count: 6000, Retained: 900}, long, ".manager", ".sessions", "[1]"),
	}
	tree := holders.Tree{Total: 2000, Holders: []holders.Holder{manager}}
	for _, h := range []holders.Holder{{Count: 1}, {Count: 9}, {Count: 1, Field: long}, {Count: 1, Step: long}, {Count: 9, Step: long}} {
		h.SourceClass, h.Conservative = long+"x"+strings.Repeat("Y", 200), true
		tree.Holders = append(tree.Holders, named(h, long))
	}
	var out strings.Builder
	page := NewPage(&out)
	Retained(page, tree)
	_ = page.Flush()
	lines := strings.Split(out.String(), "\n")
	if lines[2] != "   990 B    50%  Manager.sessions  Map" || !strings.HasSuffix(lines[3], ".manager.sessions at 0x7f0000001000") ||
		lines[4] != "   900 B    45%    6,000 × Session, such as [*] at 0x7f0000001000" {
		t.Error(out.String())
	}
	for _, line := range lines {
		if width(line) > 120 {
			t.Errorf("%d columns: %s", width(line), line)
		}
	}
}

func TestAPathLeadsWithItsLastStaticField(t *testing.T) {
	var out strings.Builder
	page := NewPage(&out)
	Paths(page, holders.Paths{Path: holders.Path{Reachability: holders.Strong, Root: "static field lib.Errors.FIRST", Steps: []holders.Step{
		{Via: "lib.Errors.FIRST"}, {Via: "backtrace", Mirrors: "app.Catalog"}, {Via: "app.Catalog.QUOTES"}, {Via: "table"},
	}}})
	const want = "From static field app.Catalog.QUOTES, whose class is held by static field lib.Errors.FIRST\n"
	if err := page.Flush(); err != nil || !strings.HasPrefix(out.String(), want) {
		t.Errorf("%s%v", &out, err)
	}
}
