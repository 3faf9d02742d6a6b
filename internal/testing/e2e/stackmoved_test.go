package e2e

import (
	"slices"
	"testing"

	"github.com/jsa-tools/jsa/internal/testing/jvmtest"
)

// ZGC leaves a sleeping thread's references stale, and the old copy of a lock lies on, still locked, in a freed page.
func TestStackNamesTheNewCopyOfALock(t *testing.T) {
	t.Parallel()
	jvmtest.Each(t, jvmtest.Set{"25", "27"}, func(t *testing.T, jdk jvmtest.JDK) {
		vm := jdk.Start(t, jvmtest.Fixture{Class: "Moved", Flags: []string{"-XX:+UseZGC", "-XX:-ZProactive"}, Source: `
			public class Moved {
				static class Lock {}
				static final java.util.List<byte[]> BETWEEN = new java.util.ArrayList<>();

				public static void main(String[] args) throws Exception {
					for (int i = 0; i < 8; i++) {
						Thread holder = new Thread(() -> {
							synchronized (new Lock()) {
								while (true) java.util.concurrent.locks.LockSupport.park();
							}
						});
						holder.start();
						while (holder.getState() != Thread.State.WAITING) Thread.sleep(1);
						for (int j = 0; j < 1000; j++) BETWEEN.add(new byte[1000]);
					}
					System.gc();
					BETWEEN.clear(); // so that the locks move in the last phase of the next collection
					System.gc();
					Fixture.serve();
				}
			}`})
		type object struct{ Class, Address string }
		locks := jvmtest.JSON[struct{ Instances []object }](t, "instances", "Moved$Lock", vm.Target()).Instances
		held := 0
		for _, thread := range jvmtest.JSON[struct {
			Threads []struct{ Frames []struct{ Monitors []object } }
		}](t, "stack", vm.Target()).Threads {
			for _, frame := range thread.Frames {
				for _, m := range frame.Monitors {
					if m.Class != "Moved$Lock" {
						continue
					}
					if held++; !slices.Contains(locks, object{Address: m.Address}) {
						t.Errorf("a frame has locked %s, and the locks are %v", m.Address, locks)
					}
				}
			}
		}
		if held != 8 {
			t.Errorf("%d locks are held, want 8", held)
		}
	})
}
