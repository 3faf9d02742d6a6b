package e2e

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// The script is process 1 of a pid namespace, so jsa sees no other JVMs, and these end with it.
const targetNameScript = `
start() { mkfifo $1; sleep 600 | "$JAVA" -Xmx32m -cp "$CLASSES" Idle >$1 & grep -q READY $1; }
try() { "$JSA" compressed-refs --json Idle 2>&1; echo "$1: exit $?"; }
try none
start first; first=$!
"$JSA" compressed-refs --json Idle | grep -q "\"pid\": $first$" && echo "one: found"
start second
try two | sed "s/$first (Idle), $! (Idle)/BOTH/"
touch Idle
try file
`

func TestTargetByMainClass(t *testing.T) {
	t.Parallel()
	unshare := []string{"--map-root-user", "--pid", "--kill-child", "--mount-proc"}
	if out, err := exec.Command("unshare", append(unshare, "true")...).CombinedOutput(); err != nil {
		jvmtest.Skip(t, "no private pid namespace: "+string(out))
	}
	env := []string{"PATH=/usr/bin:/bin", "JSA=" + jvmtest.Binary(t), "JAVA=" + jvmtest.Any(t).Tool("java"), "CLASSES=" + jvmtest.Fixture{Class: "Idle"}.Compile(t)}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "unshare", append(unshare, "sh", "-c", targetNameScript)...)
	cmd.Dir, cmd.Env = t.TempDir(), env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	checkMentions(t, string(out), "none: exit 4", "one: found", "two: exit 2", "2 JVMs: BOTH", "not a core file", "file: exit 4")
}
