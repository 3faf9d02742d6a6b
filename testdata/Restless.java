import java.lang.reflect.Method;
import java.security.MessageDigest;
import java.util.concurrent.CountDownLatch;

/**
 * The thread "restless" holds three objects in its frames alone, and hands the last of them from call to call
 * for ever. The argument picks what else it does, so that a stop finds it in the JVM's own ways between frames.
 */
public class Restless {
    static final int HELD = 3;
    static final CountDownLatch STARTED = new CountDownLatch(1);
    static volatile Object sink;
    static volatile boolean running = true;
    static int[] missing;

    public static final class Held {
        public volatile int uses;
    }

    interface Step {
        Held apply(Held held, int i) throws Exception;
    }

    /** With -XX:-OmitStackTraceInFastThrow each null pointer deoptimizes the frame, and the loop is then entered anew in the middle. */
    static final class Throwing implements Step {
        public Held apply(Held held, int i) {
            try {
                held.uses += guarded(i);
            } catch (RuntimeException e) {
                held.uses--;
            }
            return held;
        }

        static int guarded(int i) {
            try {
                return i % 5 == 0 ? missing[0] : picky(i);
            } finally {
                sink = new int[i & 63];
            }
        }

        static int picky(int i) {
            if (i % 7 == 0) {
                throw new IllegalStateException();
            }
            return i;
        }
    }

    /** Goes through adapters, dispatch stubs, intrinsics and leaf calls. The test keeps interpreted() from being compiled. */
    static final class Calling implements Step {
        final Step[] steps = {new Clock(), new Copy(), new Reflect()};

        public Held apply(Held held, int i) throws Exception {
            return interpreted(held, i);
        }

        Held interpreted(Held held, int i) throws Exception {
            return dispatch(held, i, 1, 2, 3, 4, 5, 6);
        }

        Held dispatch(Held held, int i, int a, int b, int c, int d, int e, int f) throws Exception {
            return steps[(i + a + b + c + d + e + f) % steps.length].apply(held, i);
        }
    }

    static final class Clock implements Step {
        public Held apply(Held held, int i) {
            held.uses += (int) (System.nanoTime() + Math.pow(i, 1.5));
            return held;
        }
    }

    static final class Copy implements Step {
        final Object[] from = new Object[200];
        final Object[] to = new Object[200];

        public Held apply(Held held, int i) {
            System.arraycopy(from, 0, to, 0, 100 + i % 100);
            return held;
        }
    }

    static final class Reflect implements Step {
        static Method same;

        public Held apply(Held held, int i) throws Exception {
            if (same == null) {
                same = Reflect.class.getDeclaredMethod("same", Held.class);
            }
            return (Held) same.invoke(null, held);
        }

        static Held same(Held held) {
            return held;
        }
    }

    /** Hands the object to a thread that starts and ends at once. */
    static final class Spawning implements Step {
        public Held apply(Held held, int i) throws Exception {
            Thread brief = new Thread(() -> held.uses++, "brief");
            brief.start();
            brief.join();
            return held;
        }
    }

    /** Spends most of its time in an intrinsic's stub, next to code that takes little. */
    static final class Hashing implements Step {
        final byte[] data = new byte[4096];

        public Held apply(Held held, int i) throws Exception {
            sink = MessageDigest.getInstance("SHA-512").digest(data);
            return held;
        }
    }

    /** Spends most of its time in an intrinsic that is part of the method's own code, and moves the stack pointer. */
    static final class Comparing implements Step {
        final String[] texts = {new String(new char[4000]) + "a", new String(new char[4000]) + "b"};

        public Held apply(Held held, int i) {
            held.uses += texts[i & 1].compareTo(texts[~i & 1]);
            return held;
        }
    }

    static Held make() {
        Held held = new Held();
        // It escapes, so the compiler must allocate it.
        sink = held;
        sink = null;
        return held;
    }

    static void descend(int depth, Step step) throws Exception {
        Held held = make();
        if (depth > 1) {
            descend(depth - 1, step);
        } else {
            for (int rounds = 0; running; rounds++) {
                for (int i = 0; i < 1000; i++) {
                    held = step.apply(held, i);
                }
                if (rounds == 20 || step instanceof Spawning) {
                    STARTED.countDown();
                }
            }
        }
        held.uses++;
    }

    public static void main(String[] args) throws Exception {
        Step step = (Step) Class.forName("Restless$" + args[0]).getDeclaredConstructor().newInstance();
        Fixture.daemon(new Runnable() {
            public void run() {
                try {
                    descend(HELD, step);
                } catch (Exception e) {
                    e.printStackTrace();
                }
            }
        }).setName("restless");
        STARTED.await();
        Fixture.say("count Restless$Held", HELD);
        Fixture.serve();
    }
}
