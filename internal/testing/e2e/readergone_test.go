package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

func TestReaderGoesAway(t *testing.T) {
	t.Parallel()
	vm := startStill(t, jvmtest.Any(t), jvmtest.Serial)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	_ = r.Close()
	for line, want := range map[string]int{
		"dump -o -": 1, "snapshot -o -": 1, "snapshot -o /dev/stdout": 1, "report -o -": 1,
		"histo": 141, "histo --json": 141, "flags": 141,
	} {
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), jvmtest.Binary(t), append(strings.Fields(line), vm.Target())...)
		cmd.Stdout, cmd.Stderr = w, &stderr
		_ = cmd.Run()
		complains := strings.Contains(stderr.String(), "reader has gone") || strings.Contains(stderr.String(), "broken pipe")
		if cmd.ProcessState.ExitCode() != want || complains != (want == 1) {
			t.Errorf("%s: %v, want exit %d: %s", line, cmd.ProcessState, want, &stderr)
		}
	}
}
