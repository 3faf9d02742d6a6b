import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Moves the objects that a waiting thread holds, in its frames and as constants of its compiled
 * code, and then fills the places where they were with garbage.
 */
public class StaleStack {
    static final class Held {}
    static final class Constant {}
    static final class Dropped {}

    static final int DEPTH = 500;
    static final Object A = new Constant(), B = new Constant(), C = new Constant();
    static final CountDownLatch waiting = new CountDownLatch(1);
    static volatile Object sink;
    static volatile boolean warm;
    /** Lies between the held objects until they are old. Without it their pages are worth moving. */
    static final Object[] ballast = new Object[DEPTH];
    static volatile int room;

    public static void main(String[] args) throws Exception {
        Fixture.daemon(() -> {
            for (int i = 0; i < 100; i++) {
                hold(DEPTH);
            }
            room = 16 << 10;
            warm = true;
            hold(DEPTH);
        });
        waiting.await();
        System.gc();
        Arrays.fill(ballast, null);
        System.gc();
        Fixture.daemon(() -> {
            for (int i = 0; i < 2_000_000; i++) {
                sink = new Dropped();
            }
            sink = null;
        }).join();
        Fixture.say("count " + Held.class.getName(), DEPTH);
        Fixture.say("count " + Constant.class.getName(), 3);
        Fixture.say("count " + Dropped.class.getName(), 0);
        Fixture.serve();
    }

    static void hold(int depth) {
        Held held = new Held();
        sink = held;
        ballast[depth - 1] = new byte[room];
        sink = A;
        sink = B;
        sink = C;
        if (depth > 1) {
            hold(depth - 1);
        } else if (warm) {
            waiting.countDown();
        }
        while (warm && sink != held) {
            LockSupport.park();
        }
    }
}
