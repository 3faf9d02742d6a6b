package render

import (
	"math"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/query"
	"github.com/jsa-tools/jsa/internal/attach"
)

func TestCSVHasNoFormula(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": `"'=1+1"`, "-5": `"'-5"`, "+x": `"'+x"`, " @SUM(A1)": `"' @SUM(A1)"`, "\t=1": `"\t=1"`, "\r=1": `"\r=1"`,
		"a;=1": `"a;'=1"`, "a\n=1": "\"a\n'=1\"", `a,"b"-c`: `"a,""b""-c"`, "\x1b[2J": `"\u001b[2J"`, "": `""`,
	} {
		var out strings.Builder
		p := NewPage(&out)
		QueryCSV(p, query.Result{Columns: []string{text, "n", "none"}, Rows: [][]query.Cell{{{Kind: query.Text, Text: text}, {Kind: query.Integer, Int: -5}, {}}}})
		if want = want + `,"n","none"` + "\n" + want + ",-5,\n"; p.Flush() != nil || out.String() != want {
			t.Errorf("%q gives %q, want %q", text, &out, want)
		}
	}
}

func TestEachCellHasItsJSON(t *testing.T) {
	row := []query.Cell{{}, {Kind: query.Integer, Int: 1<<53 - 1}, {Kind: query.Integer, Int: math.MaxInt64}, {Kind: query.Real, Real: 0.5}, {Kind: query.Real, Real: math.Inf(-1)}, {Kind: query.Text, Text: "=\u009b\xff"}}
	var out strings.Builder
	err := JSONLine(&out, query.Result{Rows: [][]query.Cell{row}}, Source{}, attach.Report{})
	if want := `[[null,9007199254740991,"9223372036854775807",0.5,"-Infinity","=\u009b` + "\ufffd\"]]"; err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("got %s, %v, want %s", &out, err, want)
	}
}
