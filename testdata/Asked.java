import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/** What the tests of a library's session read: a cache of known size, and threads that wait. Any command empties the cache. */
public class Asked {
    static final class Entry { final long[] data = new long[1000]; final Object shared = SHARED; }
    static final class Left {}
    static final class Right {}

    static final Object SHARED = new Object(), LEFT = new Left(), RIGHT = new Right();
    static final CyclicBarrier BOTH = new CyclicBarrier(2);
    static Entry[] cache = new Entry[500];
    static WeakReference<Object> weak;
    static Supplier<Object> lambda = () -> SHARED;
    static Thread virtual;

    public static void main(String[] args) throws Exception {
        Arrays.setAll(cache, i -> new Entry());
        Thread one = start("one", () -> lock(LEFT, RIGHT)), other = start("other", () -> lock(RIGHT, LEFT)), waiter = start("waiter", Asked::await);
        try {
            virtual = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) Asked::park);
        } catch (ReflectiveOperationException e) {
            // This JDK has none.
        }
        while (one.getState() != Thread.State.BLOCKED || other.getState() != Thread.State.BLOCKED || waiter.getState() != Thread.State.WAITING
            || virtual != null && virtual.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        weak = new WeakReference<>(new int[7]);
        Fixture.say("other", other.getId());
        Fixture.serve(words -> {
            cache = null;
            System.gc();
        });
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void lock(Object first, Object second) {
        synchronized (first) {
            try {
                BOTH.await();
            } catch (InterruptedException | BrokenBarrierException e) {
                return;
            }
            synchronized (second) {
                System.out.println("not reached");
            }
        }
    }

    static synchronized void await() {
        try {
            Asked.class.wait();
        } catch (InterruptedException e) {
            // The JVM ends.
        }
    }

    static void park() {
        for (;;) LockSupport.park();
    }
}
