package selfcheck_test

import (
	"testing"

	"github.com/jsa-tools/jsa/internal/attach"
	"github.com/jsa-tools/jsa/internal/jvm/selfcheck"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
	"github.com/jsa-tools/jsa/procfs"
)

// The other releases are checked whenever a test opens them.
func TestTheMatrixPasses(t *testing.T) {
	jvmtest.EachCollector(t, jvmtest.Matrix, jvmtest.Collectors, func(t *testing.T, jdk jvmtest.JDK, gc jvmtest.Collector) {
		jvm, err := attach.OpenPID(procfs.PID(jdk.Start(t, jvmtest.Fixture{Class: "Idle", Flags: jdk.Flags(gc)}).PID), attach.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = jvm.Close() }()
		failures, _ := attach.Peek(jvm, func(v *attach.View) ([]string, error) {
			return selfcheck.Run(v.VM, selfcheck.Options{Running: true, Strict: true}), nil
		})
		if failures != nil {
			t.Errorf("%q", failures)
		}
	})
}
