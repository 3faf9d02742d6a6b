import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds known numbers of objects in every kind of space, and says each as "count CLASS".
 * The argument is the collector's name. Run it with a young generation of 32 MB, so that no collection
 * follows the two that it causes itself.
 */
public class Census {
    static final class Old { Old next; }
    static final class Survivor { long a; byte b; }
    static final class Young { int a; }
    static final class Dropped {}
    static final class Huge {}
    static final class Größe大 {}
    static final class Marked { long id; }
    public static final class Twin { static long a, b; static Object c; }

    static final int WORKERS = 4, YOUNG_PER_ROUND = 301, VIRTUAL_THREADS = 50, MB = 1 << 20;

    static final List<Object> kept = new ArrayList<>(10_000);
    static final Semaphore done = new Semaphore(0);
    static final Semaphore[] go = new Semaphore[WORKERS];
    static volatile Object sink;
    static int young;

    public static void main(String[] args) throws Exception {
        Fixture.collections(); // loads the management classes now, not between a test's steps
        old();
        twins();
        if (Fixture.release() >= 21) {
            virtualThreads(0); // a collection changes the form of stack chunks, so some come before and some after
        }
        System.gc();

        for (int i = 0; i < 3_000; i++) {
            kept.add(new Survivor());
        }
        count(Survivor.class, 3_000);
        if (!args[0].equals("Epsilon")) {
            for (long before = Fixture.collections(); Fixture.collections() == before; ) {
                sink = new byte[32 << 10];
            }
        }

        if (Fixture.release() >= 21) {
            virtualThreads(1);
        }
        humongous();
        for (int i = 0; i < 1_000; i++) {
            sink = new Dropped();
        }
        sink = null;
        count(Dropped.class, 1_000);
        startWorkers();
        allocate();
        Fixture.say("collections", Fixture.collections());
        Fixture.serve(Census::command);
    }

    static void command(String[] words) throws Exception {
        switch (words[0]) {
            case "allocate":
                allocate();
                break;
            case "collections":
                Fixture.say("collections", Fixture.collections());
                break;
            case "id": // of the Marked at an address
                long offset = Fixture.unsafe().objectFieldOffset(Marked.class.getDeclaredField("id"));
                Fixture.say("id", Fixture.unsafe().getLong(Long.decode(words[1]) + offset));
                break;
            default:
                throw new IllegalArgumentException(words[0]);
        }
    }

    static void count(Class<?> type, int n) {
        Fixture.say("count " + type.getName(), n);
    }

    static void old() {
        Old list = null;
        for (int i = 0; i < 100_000; i++) {
            Old node = new Old();
            node.next = list;
            list = node;
        }
        kept.add(list);
        count(Old.class, 100_000);

        // Every remainder of every element size, at alignments of 8 and 16.
        for (int n = 0; n <= 17; n++) {
            kept.add(new Object[] {
                new boolean[n], new byte[n], new char[n], new short[n], new int[n], new float[n], new long[n],
                new double[n], new Old[n], new Old[1][n][0],
            });
        }
        count(Old[][][].class, 18);

        for (int id = 1; id <= 5; id++) {
            Marked marked = new Marked();
            marked.id = id * 0x0101010101L;
            kept.add(marked);
            Fixture.say("id " + marked.id, id);
        }
        count(Marked.class, 5);

        kept.add(new Größe大());
        count(Größe大.class, 1);
        int captured = kept.size();
        Runnable lambda = () -> sink = captured;
        kept.add(lambda);
        count(lambda.getClass(), 1);
    }

    /** Just over half a G1 region of 1 MB, exactly one, and several with a remainder. */
    static void humongous() {
        int base = sun.misc.Unsafe.ARRAY_OBJECT_BASE_OFFSET, scale = sun.misc.Unsafe.ARRAY_OBJECT_INDEX_SCALE;
        for (int bytes : new int[] {MB / 2, MB / 2 + 16, MB, 3 * MB + 4096}) {
            kept.add(new Huge[(bytes - base) / scale]);
        }
        count(Huge[].class, 4);
    }

    /** One name in three loaders, with one, two and three instances. */
    static void twins() throws Exception {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (InputStream in = Census.class.getResourceAsStream("Census$Twin.class")) {
            for (int b; (b = in.read()) >= 0; ) {
                file.write(b);
            }
        }
        for (int n = 1; n <= 3; n++) {
            Class<?> twin = new ClassLoader(null) {
                Class<?> define() {
                    return defineClass(null, file.toByteArray(), 0, file.size());
                }
            }.define();
            for (int i = 0; i < n; i++) {
                kept.add(twin.getConstructor().newInstance());
            }
        }
        Fixture.say("count Census$Twin", 1 + 2 + 3);
    }

    /** Parks virtual threads at different depths. After the last round, one more holds the only carrier. */
    static void virtualThreads(int round) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "1");
        for (int i = 0; i < VIRTUAL_THREADS; i++) {
            int depth = i;
            startVirtual(() -> parkAt(depth));
        }
        if (round == 1) {
            startVirtual(Pinned::new);
            Fixture.say("count java.lang.VirtualThread", 2 * VIRTUAL_THREADS + 1);
        }
    }

    static void startVirtual(Runnable task) throws Exception {
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        kept.add(thread);
        awaitParked(thread);
    }

    /** A class initializer cannot leave its carrier. An idle carrier would retire, and allocate as it did so. */
    static final class Pinned {
        static {
            parkAt(0);
        }
    }

    static void parkAt(int depth) {
        if (depth > 0) {
            parkAt(depth - 1);
        }
        while (true) {
            LockSupport.park();
        }
    }

    static final Thread[] workers = new Thread[WORKERS];

    static void startWorkers() {
        for (int i = 0; i < WORKERS; i++) {
            Semaphore turn = go[i] = new Semaphore(0);
            workers[i] = new Thread(() -> {
                while (true) {
                    turn.acquireUninterruptibly();
                    for (int n = 0; n < YOUNG_PER_ROUND; n++) {
                        sink = new Young();
                    }
                    done.release();
                }
            });
            workers[i].start();
        }
    }

    /** Leaves each worker with a TLAB that is partly used. */
    static void allocate() throws InterruptedException {
        for (int i = 0; i < WORKERS; i++) {
            go[i].release();
            done.acquire();
            awaitParked(workers[i]);
        }
        count(Young.class, young += WORKERS * YOUNG_PER_ROUND);
    }

    static void awaitParked(Thread thread) throws InterruptedException {
        while (thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
    }
}
