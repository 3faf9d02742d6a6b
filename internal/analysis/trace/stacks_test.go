package trace

import (
	"testing"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/format/stackfile"
	"github.com/jsa-tools/jsa/target"
)

func TestOnlyMuchOfAnEstimateWithoutStacksIsPartial(t *testing.T) {
	const total = 1000
	for unread, complete := range map[target.Size]bool{100: true, 101: false} {
		s, st := &Session{report: attach.Report{Complete: true}}, &stacks{groups: map[string]*stackGroup{}, unread: 1}
		st.group("[B", []stackfile.Frame{{Function: "A.fill"}}).add(allocated{1, total - unread})
		st.group("[B", []stackfile.Frame{{Function: "A.fill"}, {Function: unreadMark}}).add(allocated{1, unread})
		if sites := st.finishEstimate(s, total); len(sites) != 2 || s.report.Complete != complete || len(s.report.Warnings) != 1 {
			t.Errorf("with %d bytes at stacks that were not read: %d sites, and %+v", unread, len(sites), s.report)
		}
	}
}
