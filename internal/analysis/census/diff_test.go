package census

import (
	"slices"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
)

func TestStableNameDropsWhatDiffersBetweenJVMs(t *testing.T) {
	for name, want := range map[string]string{
		"a.B$$Lambda$12/834600351":                          "a.B$$Lambda",
		"a.B$$Lambda$12":                                    "a.B$$Lambda",
		"a.B$$Lambda$7/0x0000000800c01000":                  "a.B$$Lambda",
		"a.B$$Lambda/0x00007f3c0c001200":                    "a.B$$Lambda",
		"[La.B$$Lambda/0x00007f3c0c001200;":                 "[La.B$$Lambda;",
		"java.lang.invoke.LambdaForm$MH/0x0000000800c0c400": "java.lang.invoke.LambdaForm$MH",
		"[La.Hidden/0x0c01;":                                "[La.Hidden;",
		"a.B$12":                                            "a.B$12",
	} {
		if got := stableName(name); got != want {
			t.Errorf("%s became %s, want %s", name, got, want)
		}
	}
}

func TestJoinIsPartialIfEitherSideIs(t *testing.T) {
	whole, partial := attach.Report{Complete: true, Pause: time.Second}, attach.Report{Pause: time.Second, Warnings: []string{"cut"}}
	for want, got := range map[string]attach.Report{"A: cut": JoinReports(partial, whole, nil), "B: cut": JoinReports(whole, partial, nil)} {
		if got.Complete || got.Pause != 2*time.Second || !slices.Equal(got.Warnings, []string{want}) {
			t.Errorf("got %+v, want a partial report of 2 s that warns %q", got, want)
		}
	}
}
