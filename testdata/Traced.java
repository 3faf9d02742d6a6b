import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.CountDownLatch;

/** Does, on command, the things that jsa trace shows. */
public class Traced {
    static final class Lock {}

    static final class Node {
        Node next;
    }

    static int fail() {
        throw new IllegalStateException();
    }

    public static class Plain { static int x = 1; }
    static class Failing { static int x = fail(); }
    static class FailingParent { static int x = fail(); }
    static class Orphan extends FailingParent { static int y = 1; }
    static class Recursive { static int x = Reentrant.x; }
    static class Reentrant { static int x = Recursive.x; }
    public static class Transient {}

    static class Slow {
        static {
            rival.start();
            // A thread that waits for an initialization counts as running, so there is no state to wait for.
            try {
                RIVAL_RUNS.await();
                Thread.sleep(500);
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static final Lock LOCK = new Lock();
    static final CountDownLatch RIVAL_RUNS = new CountDownLatch(1);
    static Thread rival;
    static Node kept;
    static volatile Object sink;

    static native void callJNI(int times);

    static void initialize(String name) {
        try {
            Class.forName("Traced$" + name);
        } catch (ClassNotFoundException | LinkageError expected) {
            sink = expected;
        }
    }

    static void classes() throws Exception {
        rival = new Thread(() -> {
            RIVAL_RUNS.countDown();
            initialize("Slow");
        });
        for (String name : new String[] {"Plain", "Failing", "Failing", "Orphan", "Recursive", "Slow"}) {
            initialize(name);
        }
        rival.join();
        loadAndDrop();
        System.gc();
    }

    static void loadAndDrop() throws Exception {
        URL path = Traced.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {path}, null)) {
            loader.loadClass("Traced$Transient");
        }
    }

    /** Keeps a thread blocked for at least 50 ms, and says for how long by its own clock. */
    static void contend() throws Exception {
        Thread blocked = new Thread(() -> {
            long start = System.nanoTime();
            synchronized (LOCK) {
                Fixture.say("blocked_ns", System.nanoTime() - start);
                LOCK.notifyAll();
            }
        }, "blocked");
        synchronized (LOCK) {
            blocked.start();
            while (blocked.getState() != Thread.State.BLOCKED) {
                Thread.sleep(1);
            }
            System.gc();
            Thread.sleep(50);
            LOCK.wait(60_000);
        }
        blocked.join();
    }

    /** Keeps a long list alive, which makes each pause last some milliseconds. */
    static void collect(int pauses) {
        for (long end = Fixture.collections() + pauses; Fixture.collections() < end; ) {
            kept = null;
            for (int i = 0; i < 500_000; i++) {
                Node node = new Node();
                node.next = kept;
                kept = node;
            }
            for (long before = Fixture.collections(); Fixture.collections() == before; ) {
                for (int i = 0; i < 100; i++) {
                    sink = new byte[10_000];
                }
            }
        }
        System.gc();
    }

    public static void main(String[] args) throws Exception {
        Fixture.serve(words -> {
            switch (words[0]) {
                case "collect":
                    collect(Integer.parseInt(words[1]));
                    break;
                case "classes":
                    classes();
                    break;
                case "contend":
                    contend();
                    break;
                case "threads":
                    for (int i = 0; i < Integer.parseInt(words[1]); i++) {
                        Thread thread = new Thread(() -> {}, "a long name \u001b[31m" + i);
                        thread.start();
                        thread.join();
                    }
                    break;
                case "jni":
                    System.load(words[1]);
                    callJNI(Integer.parseInt(words[2]));
                    break;
                default:
            }
        });
    }
}
