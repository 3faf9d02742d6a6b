// jdk: 21
// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.misc.ThreadFlock;

/** Virtual threads at rest, in each kind of container. It says "trace NAME" and "state NAME" for each. */
public class Virtuals {
    static final List<Thread> THREADS = new ArrayList<>();
    static final Object HELD = new int[0], WAITED = new long[0];
    static final ReentrantLock FIRST = new ReentrantLock(), SECOND = new ReentrantLock();
    static final Phaser BOTH_LOCKED = new Phaser(2);
    static ExecutorService executor;

    /** A thread cannot leave its carrier from inside a class's initializer. */
    static class Pin {
        static { rest(true); }
        static void touch() {}
    }

    static void rest(boolean block) {
        while (block) {
            LockSupport.park();
        }
    }

    static void inlined(boolean block) { rest(block); }

    /** It has more arguments than there are registers for them. */
    static long compiled(int depth, boolean block, long a, long b, long c, long d, long e, long f) {
        if (depth > 0) {
            return compiled(depth - 1, block, b, c, d, e, f, a) + 1;
        }
        inlined(block);
        return a;
    }

    static void descend(int depth, Runnable then) {
        if (depth > 0) {
            descend(depth - 1, then);
        } else {
            then.run();
        }
    }

    static void hold() { synchronized (HELD) { rest(true); } }

    static void enter() { synchronized (HELD) { rest(false); } }

    static void await() {
        synchronized (WAITED) {
            try {
                WAITED.wait();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    static void cross(ReentrantLock mine, ReentrantLock theirs) {
        mine.lock();
        BOTH_LOCKED.arriveAndAwaitAdvance();
        theirs.lock();
    }

    static Thread make(String name, Runnable body) {
        Thread t = Thread.ofVirtual().name(name).unstarted(body);
        THREADS.add(t);
        return t;
    }

    static Thread start(String name, Runnable body) {
        Thread t = make(name, body);
        t.start();
        return t;
    }

    static void settle(Thread t, Thread.State state, String method) throws InterruptedException {
        while (t.getState() != state || !trace(t).contains("." + method + ":")) {
            Thread.sleep(2);
        }
    }

    static String trace(Thread t) {
        StringBuilder text = new StringBuilder();
        for (StackTraceElement e : t.getStackTrace()) {
            text.append(e.getClassName()).append('.').append(e.getMethodName()).append(':').append(e.getLineNumber()).append(' ');
        }
        return text.toString();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 3_000; i++) {
            compiled(3, false, 1, 2, 3, 4, 5, 6);
        }
        Thread.State waiting = Thread.State.WAITING;
        settle(start("v-interpreted", () -> descend(5, () -> rest(true))), waiting, "rest");
        settle(start("v-compiled", () -> compiled(20, true, 1, 2, 3, 4, 5, 6)), waiting, "rest");
        // After a yield only the top frames come back to the stack.
        settle(start("v-pinned", () -> descend(40, () -> { Thread.yield(); Pin.touch(); })), waiting, "rest");
        settle(start("v-holding", Virtuals::hold), waiting, "rest");
        settle(start("v-blocked", Virtuals::enter), Thread.State.BLOCKED, "enter");
        settle(start("v-waiting", Virtuals::await), waiting, "await");
        Thread left = start("v-left", () -> cross(FIRST, SECOND)), right = start("v-right", () -> cross(SECOND, FIRST));
        settle(left, waiting, "lock");
        settle(right, waiting, "lock");
        executor = Executors.newThreadPerTaskExecutor(body -> make("v-executor", body));
        executor.execute(() -> rest(true));
        settle(THREADS.getLast(), waiting, "rest");
        settle(ThreadFlock.open("flock").start(make("v-scoped", () -> rest(true))), waiting, "rest");

        // A collection compresses the references in old chunks. A thread that parks after it has a fresh chunk above its old one.
        Thread twice = start("v-two-chunks", () -> descend(40, () -> { LockSupport.park(); rest(true); }));
        settle(twice, waiting, "park");
        System.gc();
        LockSupport.unpark(twice);
        settle(twice, waiting, "rest");
        for (Thread t : THREADS) {
            Fixture.say("trace " + t.getName(), trace(t));
            Fixture.say("state " + t.getName(), t.getState());
        }
        Fixture.serve();
    }
}
