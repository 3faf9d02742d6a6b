package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/estimate"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/analysis/stack"
	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/fieldmodel"
	"github.com/jsa-tools/jsa/target"
)

func TestReportSaysThatItIsPartialAndKeepsClassNamesText(t *testing.T) {
	const markup = `</script><img src=x onerror=alert(1)><!--`
	var page strings.Builder
	err := ReportHTML(&page, report.Report{
		Outcome:   attach.Report{Warnings: []string{"cut short " + markup}},
		Histogram: census.Histogram{Classes: []census.Row{{Name: markup}}},
		Holders:   holders.Tree{Holders: []holders.Holder{{Name: holders.Name{Path: holders.Route{Owner: markup}}, SourceClass: markup}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]int{"This report is partial": 1, "cut short": 1, "<img": 0, "<!--": 0, "</script>": 2, "&lt;img": 2} {
		if got := strings.Count(page.String(), text); got != want {
			t.Errorf("the page holds %q %d times, want %d", text, got, want)
		}
	}
}

func pageOf(t *testing.T, r report.Report) string {
	t.Helper()
	var page strings.Builder
	if err := ReportHTML(&page, r); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestReportOfAHugeServerStaysSmallAndSaysWhatItLacks(t *testing.T) {
	name := strings.Repeat("com.acme.", 10)
	var level func(depth int, size target.Size) []holders.Holder
	level = func(depth int, size target.Size) (all []holders.Holder) {
		for i := 0; i < 20 && depth > 0; i++ {
			size -= size / 8
			all = append(all, holders.Holder{Name: holders.Name{Path: holders.Route{Owner: name + name}}, Retained: size / 8, Holders: level(depth-1, size/8)})
		}
		return all
	}
	r := report.Report{Holders: holders.Tree{Total: 1 << 36, Holders: level(3, 1<<36)}}
	for i := range 40_000 {
		r.Histogram.Classes = append(r.Histogram.Classes, census.Row{Name: fmt.Sprint(name, i), Instances: 100_000, Bytes: 123_456_789})
	}
	for i := range 300 {
		thread := &stack.Thread{ID: int64(i)}
		for depth := range 100 {
			thread.Frames = append(thread.Frames, &stack.Frame{Class: name, Method: fmt.Sprint("call", depth), File: "A.java", Line: i})
		}
		r.Threads.Threads = append(r.Threads.Threads, thread)
	}
	r.Threads.Fold()
	page := pageOf(t, r)
	if len(page) > 5_000_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
	for _, text := range []string{"smallest classes are left out", "more threads;", `"more":"jsa retained --under`, name + "9999"} {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestReportLeadsWithTheEstimateThatSaves(t *testing.T) {
	mode := func(flags string, saved int64) estimate.Mode {
		return estimate.Mode{Choice: fieldmodel.Choice{Flags: flags, Available: true}, Saved: saved, Classes: []estimate.Class{{Name: "[B", Saved: saved}}}
	}
	page := pageOf(t, report.Report{Estimate: estimate.Result{Modes: []estimate.Mode{mode("-Xsame", 0), mode("-Xlarger", -1), mode("-Xsmaller", 2048)}}})
	for _, text := range []string{"-Xsmaller", "<mark>saves 2 KB", "-Xsame", "<details>", "-Xlarger", "byte[]"} {
		var found bool
		if _, page, found = strings.Cut(page, text); !found {
			t.Fatalf("%q is missing, or comes too early", text)
		}
	}
}

func TestTilesWithOneStepHaveDifferentTitles(t *testing.T) {
	tiles := tilesOf([]holders.Holder{{Step: "[*]", Count: 1, Address: 0x10}, {Step: "[*]", Count: 1, Address: 0x20}, {Step: ".own", Count: 1}}, 0)
	if got, want := tiles[0].Label+", "+tiles[1].Label+", "+tiles[2].Label, "[*] at 0x10, [*] at 0x20, .own"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
