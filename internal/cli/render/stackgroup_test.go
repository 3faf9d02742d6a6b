package render

import (
	"slices"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/analysis/stack"
)

func TestAGroupNamesAsManyThreadsAsFit(t *testing.T) {
	const worker = "http-nio-127.0.0.1-auto-1-exec-16"
	long := strings.Repeat("y", 200)
	for name, want := range map[string]string{
		worker: `50 threads: "` + worker + `", "` + worker + `" and 48 more`,
		long:   `50 threads: "` + long + `" and 49 more`,
	} {
		var out strings.Builder
		p := NewPage(&out)
		threadDump{Page: p}.group(stack.Group{Count: 50, Names: slices.Repeat([]string{name}, 50), Sample: &stack.Thread{}})
		if err := p.Flush(); err != nil || !strings.HasPrefix(out.String(), want+"\n") {
			t.Errorf("%v:\n%s", err, &out)
		}
	}
}
