import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps structures of known size, which it says as "count CLASS", while two threads allocate flat out.
 * With the argument Epsilon, which frees nothing, they pace themselves.
 *
 * <p>"unload" has them define and drop classes too, from then on. "park" adds virtual threads.
 */
public class Busy {
    static final class Node {
        final int id;
        final String name;
        Node next;

        Node(int id) {
            this.id = id;
            name = id % STRIDE == 0 ? "node " + id : null;
        }
    }

    /** Spends most of its time where only a running thread's frame refers to it. */
    static final class Juggled { int a; }
    /** Only the frame of a parked virtual thread refers to it. */
    static final class Held { int a; }
    static final class Litter { Object a; long b; }
    public static final class Doomed { long a, b, c; }

    static final int NODES = 20_000, STRIDE = 1000, THREADS = 2, VIRTUAL_THREADS = 1000;

    /** Every node with a name. The others are reached only through their predecessors. */
    static final Node[] MILESTONES = new Node[NODES / STRIDE];
    static final Object[] juggled = new Object[THREADS];
    static final Thread[] parked = new Thread[VIRTUAL_THREADS];
    static volatile Object sink;
    static volatile byte[] doomedFile;
    static boolean paced;
    /** From JDK 26 on Shenandoah slows no thread down, and if outrun it does nearly all of its work in pauses. */
    static boolean yielding;

    public static void main(String[] args) throws Exception {
        paced = args[0].equals("Epsilon");
        yielding = args[0].endsWith("Shenandoah") && Fixture.release() >= 26;
        // A dead slot in a frame that lasts could point at an old copy, and make a phantom of it.
        Thread builder = new Thread(Busy::build);
        builder.start();
        builder.join();
        for (int i = 0; i < THREADS; i++) {
            int thread = i;
            new Thread(() -> {
                try {
                    allocate(thread);
                } catch (Throwable e) {
                    e.printStackTrace();
                    Runtime.getRuntime().halt(1);
                }
            }).start();
        }
        Fixture.say("count Busy$Node", NODES);
        Fixture.say("count Busy$Juggled", THREADS);
        Fixture.say("stride", STRIDE);
        Fixture.serve(words -> {
            if (words[0].equals("unload")) {
                unload();
            } else if (words[0].equals("park")) {
                park();
            }
            Fixture.say("collections", Fixture.collections());
        });
    }

    static void build() {
        Node last = new Node(0);
        MILESTONES[0] = last;
        for (int id = 1; id < NODES; id++) {
            sink = new byte[id % 100]; // holes make the nodes worth moving
            last = last.next = new Node(id);
            if (last.name != null) {
                MILESTONES[id / STRIDE] = last;
            }
        }
        for (int i = 0; i < THREADS; i++) {
            juggled[i] = new Juggled();
        }
    }

    static void allocate(int thread) throws Exception {
        // What survives for a while leaves pages partly live, and gets promoted.
        Object[] survivors = new Object[4096];
        for (int round = 1 + 500 * thread; ; round++) {
            Object mine = juggled[thread];
            juggled[thread] = null;
            try {
                litter(survivors, round);
            } catch (OutOfMemoryError outrun) {
                // A concurrent collector can fall behind.
            }
            sink = survivors;
            juggled[thread] = mine;
            if (paced) {
                LockSupport.parkNanos(5_000_000);
            } else if (yielding && Runtime.getRuntime().freeMemory() < Runtime.getRuntime().maxMemory() / 2) {
                LockSupport.parkNanos(1_000_000);
            }
        }
    }

    static void litter(Object[] survivors, int round) throws Exception {
        byte[] file = doomedFile;
        if (file != null && round % 256 == 0) {
            Class<?> doomed = new Loader().define(file);
            for (int i = 0; i < 8; i++) {
                survivors[Math.floorMod(round + 61 * i, survivors.length)] = doomed.getConstructor().newInstance();
            }
        }
        if (round % 1024 == 0 && !paced) {
            sink = new long[(600 << 10) / 8];
        }
        for (int i = 0, random = round; i < 64; i++) {
            random = random * 1103515245 + 12345;
            int size = random >>> 25;
            Litter litter = new Litter();
            litter.a = i % 3 == 0 ? new Object[size / 4] : i == 1 ? new int[size * 8] : new byte[size];
            survivors[i == 0 ? (random >>> 8) % survivors.length : i] = litter;
        }
    }

    static final class Loader extends ClassLoader {
        Class<?> define(byte[] file) {
            return defineClass("Busy$Doomed", file, 0, file.length);
        }
    }

    /** Returns once the JVM has unloaded classes. A thread goes on asking for the collections that do so. */
    static void unload() throws Exception {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (InputStream in = Busy.class.getResourceAsStream("Busy$Doomed.class")) {
            for (int b; (b = in.read()) >= 0; ) {
                file.write(b);
            }
        }
        long before = unloaded();
        doomedFile = file.toByteArray();
        new Thread(() -> {
            for (;;) {
                System.gc();
                LockSupport.parkNanos(100_000_000);
            }
        }).start();
        while (unloaded() == before) {
            Thread.sleep(10);
        }
    }

    static long unloaded() {
        return ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
    }

    static void park() throws Exception {
        CountDownLatch started = new CountDownLatch(VIRTUAL_THREADS);
        Runnable hold = () -> {
            Held held = new Held();
            sink = held; // it escapes, so the compiler must allocate it
            started.countDown();
            while (!Thread.interrupted()) {
                LockSupport.park();
            }
            sink = held;
        };
        for (int i = 0; i < VIRTUAL_THREADS; i++) {
            parked[i] = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, hold);
        }
        started.await();
        Fixture.say("count Busy$Held", VIRTUAL_THREADS);
    }
}
