package render

import (
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/census"
	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/report"
	"github.com/jsa-tools/jsa/internal/attach"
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
