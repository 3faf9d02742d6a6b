package e2e

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

type supportCell struct {
	release int
	gc      jvmtest.Collector
}

// readSupportTable returns what docs/support.md claims of each command, for the releases that are tested.
func readSupportTable(t *testing.T, tested []int) map[supportCell]map[string]string {
	text, err := os.ReadFile("../../../docs/support.md")
	if err != nil {
		t.Fatal(err)
	}
	var rows [][]string
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "| ") {
			rows = append(rows, strings.Split(strings.Trim(line, "| \n"), " | "))
		} else if rows != nil && !strings.HasPrefix(line, "|") {
			break // the page has other tables
		}
	}
	table := map[supportCell]map[string]string{}
	for _, row := range rows[1:] {
		claims := map[string]string{}
		for i, command := range rows[0][2:] {
			claims[strings.Trim(command, "`")] = row[2+i]
		}
		ends := strings.Split(row[1], "–")
		first, _ := strconv.Atoi(ends[0])
		last, _ := strconv.Atoi(ends[len(ends)-1])
		if !slices.Contains(tested, first) || !slices.Contains(tested, last) {
			t.Errorf("the range %s begins or ends with a JDK that is not tested", row[1])
		}
		for name := range strings.SplitSeq(row[0], ", ") {
			for _, release := range tested {
				if first <= release && release <= last {
					table[supportCell{release, jvmtest.Collector(strings.Replace(name, "Generational ", "Gen", 1))}] = claims
				}
			}
		}
	}
	return table
}

func TestSupportTableIsTrue(t *testing.T) {
	t.Parallel()
	jdks := jvmtest.Legacy.With(jvmtest.Matrix).With(jvmtest.Smoke)
	var releases []int
	for _, name := range jdks {
		if release, err := strconv.Atoi(name); err == nil {
			releases = append(releases, release)
		}
	}
	table := readSupportTable(t, releases)
	for cell := range table {
		if !(jvmtest.JDK{Release: cell.release}).Has(cell.gc) {
			t.Errorf("the table has %s on JDK %d, which no test runs", cell.gc, cell.release)
		}
	}
	arguments := map[string][]string{
		"layout": {"java.util.HashMap"}, "inspect": {"java.lang.System.lineSeparator"}, "instances": {"java.lang.Runtime"},
		"path": {"java.lang.Runtime"}, "footprint": {"java.lang.System.props"},
	}
	jvmtest.EachCollector(t, jdks, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		claims := table[supportCell{jdk.Release, gc}]
		if claims == nil {
			t.Fatal("the table has no row for this")
		}
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(gc, "-Xmx64m", "-Xint")})
		for command, claim := range claims {
			run := jvmtest.Run(t, slices.Concat(strings.Fields(command), arguments[command], []string{vm.Target(), "--json"})...)
			got := "yes"
			if run.Exit == 1 && strings.Contains(run.Stderr, "JDK") {
				got = "no"
			} else if run.Exit != 0 {
				got = "a failure"
			} else if jvmtest.Decode[struct{ Live bool }](t, run).Live {
				got = "reachable"
			}
			if command == "inspect" && !strings.Contains(run.Stdout, `"\n"`) {
				t.Errorf("want the line separator from %v", run)
			}
			if got != claim {
				t.Errorf("%s: the table says %q, but it is %q: exit %d, %s", command, claim, got, run.Exit, run.Stderr)
			}
		}
	})
}
