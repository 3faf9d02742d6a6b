package hotspot_test

import (
	"testing"

	"github.com/jsa-tools/jsa/internal/jvm/hotspot"
	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// Without the area a trace loses only what a running thread holds for a moment, which no count would show.
func TestHandleAreaIsFound(t *testing.T) {
	jvmtest.Each(t, jvmtest.Matrix.With(jvmtest.Smoke), func(t *testing.T, jdk jvmtest.JDK) {
		vm, err := hotspot.Open(stopDamagedFixture(t, jdk, jvmtest.Serial))
		if err != nil {
			t.Fatal(err)
		}
		threads, err := vm.Threads()
		if err != nil || len(threads) == 0 {
			t.Fatalf("%d threads: %v", len(threads), err)
		}
		for _, thread := range threads {
			if !vm.FindsHandleArea(thread) {
				t.Errorf("thread %d has no handle area", thread.ID)
			}
		}
	})
}
