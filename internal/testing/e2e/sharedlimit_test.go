package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/target"
)

func TestStopsThatShareOnePauseLimit(t *testing.T) {
	t.Parallel()
	const limit = 2 * time.Second
	// A shell stands between, because a parent that waits for the JVM would take each stop for its exit.
	shell := jvmtest.Spawn(t, "sh", "-c", `"$@"; exit`, "sh", jvmtest.Any(t).Tool("java"), "-Xmx32m", "-cp", jvmtest.Fixture{Class: "Abyss"}.Compile(t), "Abyss", "1")
	shell.Await(t, "READY")
	child := readBytes(t, fmt.Sprintf("/proc/%d/task/%[1]d/children", shell.PID))
	jvm, err := attach.Open(t.Context(), strings.TrimSpace(string(child)), attach.Options{MaxPause: limit})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = jvm.Close() }()
	hold := func(d time.Duration) error {
		_, err := attach.Hold(t.Context(), jvm, attach.Metadata, func(v *attach.View) (int, error) {
			time.Sleep(d)
			threads, err := v.VM.Threads()
			return len(threads), err
		})
		return err
	}
	end := jvm.ShareLimit()
	if first, second := hold(limit/3), hold(limit*5/6); first != nil || !errors.Is(second, target.ErrTimeLimit) {
		t.Errorf("the two stops gave %v and %v, want the second to be cut off", first, second)
	}
	end()
	if err := hold(0); err != nil {
		t.Errorf("with a limit of its own: %v", err)
	}
}
