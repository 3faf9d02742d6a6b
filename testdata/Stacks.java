import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Threads at rest in every kind of frame and wait. It says "trace NAME" and "state NAME" for each.
 * Any command starts to collect the heap without end.
 */
public class Stacks {
    interface Body { void run() throws Exception; }

    static class Shape { int sides() { return 3; } }
    static class Square extends Shape { @Override int sides() { return 4; } }

    static final List<Thread> THREADS = new ArrayList<>();
    static final Object OUTER = new Object(), INNER = new int[0], WAITED = new Object(), WOKEN = new Object(), CROSSED = new Object();
    static final ReentrantLock LOCK = new ReentrantLock(), UNCONTENDED = new ReentrantLock();
    static volatile int sink;

    /** The test keeps the compilers off this method, so that its callers compile alike whether it blocks or not. */
    static void rest(boolean block) {
        while (block) {
            LockSupport.park();
        }
    }

    static void inlined(Object lock, boolean block) {
        synchronized (lock) {
            rest(block);
        }
    }

    static void compiled(Object outer, Object inner, boolean block) {
        synchronized (outer) {
            inlined(inner, block);
        }
    }

    static void entering(Object lock) {
        synchronized (lock) {
            sink++;
        }
    }

    /** Its code assumes that Shape has no subclass. */
    static void doomed(Shape shape, boolean block) {
        sink = shape.sides();
        rest(block);
        sink = shape.sides();
    }

    static synchronized void sleepWithClass() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
    }

    static void await(Object lock) throws InterruptedException {
        synchronized (lock) {
            lock.wait();
        }
    }

    static Thread start(String name, Body body) {
        Thread t = new Thread(() -> {
            try {
                body.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }, name);
        t.setDaemon(THREADS.size() % 2 == 0);
        THREADS.add(t);
        t.start();
        return t;
    }

    /** Waits for a state within a method, since a thread also waits while its classes are set up. */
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
            compiled(OUTER, INNER, false);
            entering(OUTER);
            doomed(new Shape(), false);
        }
        settle(start("t-compiled", () -> compiled(OUTER, INNER, true)), Thread.State.WAITING, "rest");
        settle(start("t-deoptimized", () -> doomed(new Shape(), true)), Thread.State.WAITING, "rest");
        sink = ((Shape) Class.forName("Stacks$Square").getDeclaredConstructor().newInstance()).sides();
        for (int i = 0; i < 3; i++) {
            settle(start("t-blocked-" + i, () -> entering(INNER)), Thread.State.BLOCKED, "entering");
        }
        settle(start("t-waiting", () -> await(WAITED)), Thread.State.WAITING, "await");
        Thread woken = start("t-woken", () -> await(WOKEN));
        settle(woken, Thread.State.WAITING, "await");
        settle(start("t-sleeping", () -> {
            UNCONTENDED.lock();
            synchronized (WOKEN) {
                WOKEN.notify();
                sleepWithClass();
            }
        }), Thread.State.TIMED_WAITING, "sleepWithClass");
        settle(woken, Thread.State.BLOCKED, "await");

        CountDownLatch locked = new CountDownLatch(1), entered = new CountDownLatch(1);
        Thread left = start("t-left", () -> {
            synchronized (CROSSED) {
                entered.countDown();
                locked.await();
                LOCK.lock();
            }
        });
        Thread right = start("t-right", () -> {
            entered.await();
            LOCK.lock();
            locked.countDown();
            entering(CROSSED);
        });
        settle(right, Thread.State.BLOCKED, "entering");
        settle(left, Thread.State.WAITING, "lock");

        System.gc(); // moves the locks, and under ZGC leaves the stacks' references stale
        for (Thread t : THREADS) {
            Fixture.say("trace " + t.getName(), trace(t));
            Fixture.say("state " + t.getName(), t.getState());
        }
        Fixture.serve(words -> start("collector", () -> {
            while (true) {
                System.gc();
            }
        }));
    }
}
