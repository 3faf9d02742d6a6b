package report

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/analysis/holders"
	"github.com/jsa-tools/jsa/internal/analysis/suspects"
	"github.com/jsa-tools/jsa/internal/attach"
)

func TestOptionsKeepNoFreeText(t *testing.T) {
	whole := []string{"-Xmx2g", "-Xss512k", "-Xint", "-Xshare:off", "-XX:+UseG1GC", "-XX:MaxRAMPercentage=75.0", "-XX:MaxMetaspaceSize=1G", "-XX:NativeMemoryTracking=summary"}
	if diff := cmp.Diff(whole, harmlessOptions(whole)); diff != "" {
		t.Error(diff)
	}
	got := harmlessOptions([]string{
		"-Dpassword=x", "-javaagent:a.jar=x", "-agentlib:jdwp=x", "--add-opens=x", "-X", "-XX:OnError=curl -u me:x", "-XX:OnOutOfMemoryError=x",
		"-Xrunjdwp:address=x", "-XX:StartFlightRecording:filename=x", "-Xlog:gc:file=x", "-Xbootclasspath/a:x", "-XX:+A\nx",
	})
	want := []string{"-XX:OnError=…", "-XX:OnOutOfMemoryError=…", "-Xrunjdwp:…", "-XX:StartFlightRecording:…", "-Xlog:…", "-Xbootclasspath/a:…"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWarningsAreConcealed(t *testing.T) {
	given := []string{`/srv/big customer/app.jsa was not read`, `the thread "a "b" c" on db7 was cut short`}
	for disclosure, want := range map[Disclosure][]string{
		WithValues: given,
		Usual:      {"…/app.jsa was not read", given[1]},
		Redacted:   {"…/app.jsa was not read", `the thread "…" on … was cut short`},
	} {
		r := Report{Host: "db7", Disclosure: disclosure, Outcome: attach.Report{Warnings: given}}
		r.conceal()
		if diff := cmp.Diff(want, r.Outcome.Warnings); diff != "" {
			t.Errorf("disclosure %d: %s", disclosure, diff)
		}
	}
}

func TestRedactedSuspectsNameNoThread(t *testing.T) {
	path := holders.Route{Owner: `thread "secret"`, Anonymous: "a thread"}
	r := Report{Disclosure: Redacted, Suspects: suspects.Result{Suspects: []suspects.Suspect{{Pool: "secret-*", Name: holders.Name{Path: path}}}}}
	r.conceal()
	if s := r.Suspects.Suspects[0]; s.Pool != hidden || s.Path.String() != "a thread" {
		t.Errorf("got the pool %s and the path %s", s.Pool, s.Path)
	}
}
