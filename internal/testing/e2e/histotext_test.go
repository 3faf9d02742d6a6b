package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// checkJmapTable compares histo's text with the JVM's own table, to the character.
// Ranks are checked apart, since fillers and ties move them.
func checkJmapTable(t *testing.T, jdk jvmtest.JDK, got, want string) {
	t.Helper()
	if diff := cmp.Diff(unrankedTable(t, jdk, want), unrankedTable(t, jdk, got)); diff != "" {
		t.Errorf("table (-jcmd +jsa):\n%s", diff)
	}
}

// unrankedTable checks a table's ranks, order and total, and returns its heading and its sorted rows without them.
func unrankedTable(t *testing.T, jdk jvmtest.JDK, table string) []string {
	t.Helper()
	rows := jvmtest.ParseHistogram(t, table)
	lines := strings.Split(strings.TrimSuffix(table, "\n"), "\n")
	first := len(lines) - len(rows) - 1
	if first < 1 {
		t.Fatalf("want a heading, rows and a total in:\n%s", table)
	}
	total := fmt.Sprintf("Total %13d %14d", rows.Total().Instances, rows.Total().Bytes)
	if last := lines[len(lines)-1]; last != total {
		t.Fatalf("the last line is %q, want %q", last, total)
	}
	var unranked []string
	for i, row := range rows {
		line, ok := strings.CutPrefix(lines[first+i], fmt.Sprintf("%4d:", i+1))
		if !ok || i > 0 && row.Bytes > rows[i-1].Bytes {
			t.Fatalf("row %d is out of order: %q", i+1, lines[first+i])
		}
		if !mayBeFiller(jdk, row.Name) {
			unranked = append(unranked, line)
		}
	}
	slices.Sort(unranked)
	return slices.Concat(lines[:first], unranked)
}

func TestHistoTopKeepsTheBiggestClassesAndTheTotal(t *testing.T) {
	t.Parallel()
	vm := startCensus(t, jvmtest.Any(t), jvmtest.G1)
	whole := wholeHisto(t, vm)

	top := jvmtest.JSON[histoResult](t, "histo", "--top", "3", vm.Target())
	if diff := cmp.Diff(whole[:3], top.rows()); diff != "" {
		t.Errorf("--top 3 (-whole +top):\n%s", diff)
	}
	if top.TotalBytes != whole.Total().Bytes {
		t.Errorf("total_bytes = %d with --top, %d without", top.TotalBytes, whole.Total().Bytes)
	}
	if rows := jvmtest.ParseHistogram(t, jvmtest.Text(t, "histo", "--top", "3", vm.Target())); len(rows) != 3 {
		t.Errorf("--top 3 prints %d rows", len(rows))
	}
}
