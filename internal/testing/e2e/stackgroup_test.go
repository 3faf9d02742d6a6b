package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestStackGroupSaysWhoWaitsForWhom(t *testing.T) {
	t.Parallel()
	jvmtest.EachRow(t, []string{"8", "17", "25"}, func(t *testing.T, release string) {
		jdk := jvmtest.Need(t, release)
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Jammed", Flags: jdk.Flags(jvmtest.Serial, "-Xmx64m")})
		type place struct{ Method string }
		type lock struct {
			Threads  []string
			Owner    string
			HeldUp   int   `json:"held_up"`
			Missing  bool  `json:"owner_missing"`
			OwnerAt  place `json:"owner_at"`
			LockedAt place `json:"locked_at"`
		}
		got := jvmtest.JSON[struct {
			stackResult
			Contended []lock
		}](t, "stack", "--group", vm.Target())
		want := []lock{
			{Threads: []string{"clerk"}, Owner: vm.Truth.Get(t, "owner clerk"), HeldUp: 6, OwnerAt: place{"ping"}},
			{
				Threads: strings.Fields("request-0 request-1 request-2 request-3 request-4"), Owner: vm.Truth.Get(t, "owner request-0"),
				HeldUp: 5, OwnerAt: place{"book"}, LockedAt: place{"reserve"},
			},
			{Threads: []string{"writer"}, HeldUp: 1},
			{Threads: []string{"stranded"}, HeldUp: 1, Missing: true},
		}
		// JDK 8 lists the newest thread first.
		if jdk.Release == 8 {
			slices.Reverse(want[1].Threads)
			slices.Reverse(want[2:])
		}
		if diff := cmp.Diff(want, got.Contended); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if frames := len(got.thread(t, "auditor").Frames); frames < 1000 {
			t.Errorf("JSON has only %d frames of the recursion", frames)
		}
		text := jvmtest.Text(t, "stack", "--group", vm.Target())
		for _, pattern := range []string{
			`:\n\n1 thread waits for "auditor", and 5 more behind it\n(   .*\n)+\n5 threads wait for "clerk"\n`,
			`   taken in: Jammed.reserve\(.*\n   owner: +WAITING \(parking\), and itself waits for "auditor"\n   now in: +Jammed.book\(`,
			`does not name its readers`, `ended without unlocking`,
			`\t- waiting to lock .*\n\t  held by "clerk", which is in Jammed.book\(`,
			`\t- parking to wait for .*\n\t  held by "auditor", which is in Jammed.ping\(`,
			`\tat Jammed.ping.*\n\tat Jammed.pong.*\n\tat Jammed.ping.*\n\t\.\.\. 998 more frames of recursion in Jammed.pong, Jammed.ping\n\tat Jammed.audit`,
		} {
			if !regexp.MustCompile(pattern).MatchString(text) {
				t.Errorf("no match for %s in\n%s", pattern, text)
			}
		}
		if plain := jvmtest.Text(t, "stack", vm.Target()); strings.Count(plain, "at Jammed.pong") != 500 || strings.Contains(plain, "held by") {
			t.Errorf("without --group the dump must be jstack's:\n%s", plain)
		}
	})
}
