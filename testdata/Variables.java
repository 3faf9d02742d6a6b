// javac: -parameters
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;

/** Threads that rest in frames whose variables the test knows. With the argument "virtual" they are virtual threads. */
public class Variables {
    static class Base {
        int first;
        long wide;
    }

    /** Its fields are declared in another order than they lie in. */
    static final class Point extends Base {
        byte tiny;
        String label;
        double ratio;
        int last;
        Point next;
    }

    static final class Cell {
        final int content;

        Cell(int content) {
            this.content = content;
        }
    }

    interface Work {
        void run(boolean stop);
    }

    static final Object GATE = new Object();
    static volatile long sink;
    static volatile Object kept;
    static boolean virtual;
    static int seed = 7, turn;

    final String name = "receiver";

    /** Is never compiled, so that no compiler knows what follows from it. */
    static void rest(boolean stop) {
        while (stop) LockSupport.park();
    }

    static String fresh(String text) {
        return new String(text.toCharArray());
    }

    void arguments(boolean stop, byte b, char c, short s, int i, long l, float f, double d, String text, Object none, int[] array) {
        long sum = l + i;
        String unused = text;
        int result = inlined(stop, i + 1, text);
        sink = (stop ? 1 : 0) + b + c + s + i + l + sum + result + (long) (f + d) + array.length;
        kept = text;
        kept = none;
        kept = this;
    }

    static int inlined(boolean stop, int next, String passed) {
        double half = next / 2.0;
        rest(stop);
        kept = passed;
        return next + (int) half;
    }

    static void constants(boolean stop) {
        int i = -123456;
        long l = -0x123456789abcL;
        float f = 0.1f;
        double d = -1234.5678;
        String text = "constant";
        Object none = null;
        rest(stop);
        sink = i + l + (long) (f + d);
        kept = text;
        kept = none;
    }

    static void replaced(boolean stop, int n, String label) {
        Point point = new Point();
        point.first = n;
        point.wide = n * 10_000_000_000L;
        point.tiny = -3;
        point.label = label;
        point.ratio = n / 4.0;
        point.last = n + 1;
        long[] pair = {n, -n};
        Integer box = n * 1000;
        rest(stop);
        sink = point.first + point.wide + point.tiny + (long) point.ratio + point.last + pair[0] + pair[1] + box;
        kept = point.label;
    }

    static void values(boolean stop, int n, String label) {
        UUID id = new UUID(n, -n);
        Duration time = Duration.ofSeconds(n);
        Optional<String> some = Optional.of(label);
        rest(stop);
        if (seed < 0) kept = new Object[] {id, time, some};
    }

    static class Lone {
        int one() {
            return 1;
        }
    }

    /** Loading it ends the code that relies on Lone having no subclass. */
    static final class Second extends Lone {
        int one() {
            return 2;
        }
    }

    /** C1 inlines seldom, which has never run, and is then deoptimized inside it. */
    static void often(boolean stop, Lone lone) {
        sink = lone.one();
        if (stop) seldom(stop, seed);
    }

    static void seldom(boolean stop, int dead) {
        sink = dead;
        loadSecond();
        rest(stop);
    }

    /** Is never compiled. */
    static void loadSecond() {
        kept = new Second();
    }

    static void merged(boolean stop, int n) {
        Cell either = n % 2 == 0 ? new Cell(n + 1) : new Cell(n);
        rest(stop);
        // A use on a way that has never been taken keeps it in the debug tables alone.
        if (seed < 0) kept = either;
    }

    static void blocked(Object lock, int count, double share, String owner) {
        long twice = count * 2L;
        synchronized (lock) {
            sink = count + twice + (long) share;
            kept = owner;
        }
    }

    static void caught(boolean stop, String text) {
        {
            long gone = seed;
            sink = gone;
        }
        String before = text;
        try {
            kept = new int[-seed];
        } catch (NegativeArraySizeException e) {
            rest(stop);
            kept = e;
        }
        kept = before;
    }

    /** C2 has never seen it stop, and so leaves the rest to the interpreter. */
    static void deoptimized(boolean stop, int dead, int zero) {
        sink = dead;
        if (stop) rest(stop);
        sink = zero;
    }

    static Thread launch(String name, Runnable task) throws Exception {
        Thread thread = new Thread(task);
        if (virtual) {
            Method unstarted = Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class);
            thread = (Thread) unstarted.invoke(Thread.class.getMethod("ofVirtual").invoke(null), task);
        }
        thread.setDaemon(true);
        thread.setName(name);
        thread.start();
        return thread;
    }

    static void start(String name, Work work) throws Exception {
        for (int i = 0; i < 3000; i++) work.run(false);
        Thread thread = launch(name, () -> work.run(true));
        while (thread.getState() != Thread.State.WAITING && thread.getState() != Thread.State.BLOCKED) Thread.sleep(1);
    }

    public static void main(String[] args) throws Exception {
        virtual = args.length > 0;
        start("k-arguments", stop -> new Variables().arguments(stop, (byte) -8, 'é', (short) -300, seed * 6, seed * 1_000_000_000_000L, seed / 2f, seed / 8.0, fresh("text"), null, new int[seed]));
        start("k-constants", Variables::constants);
        start("k-replaced", stop -> replaced(stop, seed, fresh("label")));
        start("k-values", stop -> values(stop, seed, fresh("label")));
        start("k-seldom", stop -> often(stop, new Lone()));
        start("k-merged", stop -> merged(stop, stop ? seed : turn++));
        start("k-caught", stop -> caught(stop, fresh("before")));
        start("k-deoptimized", stop -> deoptimized(stop, seed, 0));
        // A class initializer pins a virtual thread to its carrier.
        start("k-pinned", stop -> kept = stop ? Pinned.VALUE : null);
        synchronized (GATE) {
            start("k-blocked", stop -> blocked(stop ? GATE : new Object(), seed, seed / 2.0, fresh("owner")));
            Fixture.serve(words -> {
                if (words[0].equals("crash")) Fixture.unsafe().putInt(8L, 0);
                Thread[] throng = new Thread[words[0].equals("throng") ? 5000 : 0];
                for (int i = 0; i < throng.length; i++) throng[i] = launch("idle", () -> rest(true));
                for (Thread thread : throng) {
                    while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
                }
                for (int i = 0; i < 3; i++) System.gc();
            });
        }
    }

    static final class Pinned {
        static final Object VALUE = hold(fresh("pinned"));

        static Object hold(String text) {
            rest(true);
            return text;
        }
    }
}
