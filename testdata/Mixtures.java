import java.lang.management.ManagementFactory;
import java.util.Random;

/** Mixes large arrays with small objects in ways that mislead a sampler, and says how many bytes each class took. */
public class Mixtures {
    static final class Small { long a, b; }
    static final class Other { long a, b, c, d, e; }

    /** What one thread has allocated. */
    static final class Sums {
        long small, other, longs, bytes;

        void small(int n) {
            for (int i = 0; i < n; i++) sink = new Small();
            small += n * smallSize;
        }

        void other(int n) {
            for (int i = 0; i < n; i++) sink = new Other();
            other += n * otherSize;
        }

        void longs(int length) {
            sink = new long[length];
            longs += arrayHeader + 8L * length;
        }

        void bytes(int length) {
            sink = new byte[length];
            bytes += arrayHeader + length;
        }

        synchronized void add(Sums more) {
            small += more.small;
            other += more.other;
            longs += more.longs;
            bytes += more.bytes;
        }
    }

    static final com.sun.management.ThreadMXBean THREADS = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Keeps objects from escape analysis. */
    static volatile Object sink;
    static long smallSize, otherSize, arrayHeader;

    static long allocated() { return THREADS.getThreadAllocatedBytes(Thread.currentThread().getId()); }

    /** Asks the JVM for the size of what is made. */
    static long sizeOf(Runnable make) {
        final int n = 10_000;
        make.run();
        long before = allocated();
        for (int i = 0; i < n; i++) make.run();
        return (allocated() - before) / n & -8;
    }

    static void mix(String how, long megabytes, Sums sums) throws InterruptedException {
        Random random = new Random(1);
        long wanted = megabytes << 20;
        for (long done = 0; done < wanted; done = sums.small + sums.other + sums.longs + sums.bytes) {
            switch (how) {
                case "large": // arrays of about a buffer's size, between long runs of small objects
                    sums.longs(random.nextInt(500_000));
                    sums.small(random.nextInt(25_000));
                    break;
                case "rhythm": // nearly every buffer ends at the same place in the round
                    sums.longs(12_500);
                    sums.small(600);
                    sums.bytes(30_000);
                    break;
                case "phases":
                    if (done < wanted / 2) sums.small(1000);
                    else if (done < wanted / 4 * 3) sums.longs(100);
                    else sums.other(1000);
                    break;
                default: // threads that end long before their first buffer is full
                    Thread brief = new Thread(() -> {
                        Sums own = new Sums();
                        own.small(1000);
                        own.longs(10_000);
                        own.other(500);
                        sums.add(own);
                    });
                    brief.start();
                    brief.join();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        smallSize = sizeOf(() -> sink = new Small());
        otherSize = sizeOf(() -> sink = new Other());
        arrayHeader = sizeOf(() -> sink = new long[0]);
        Fixture.serve(words -> {
            Sums sums = new Sums();
            mix(words[0], Long.parseLong(words[1]), sums);
            Fixture.say("Mixtures$Small", sums.small);
            Fixture.say("Mixtures$Other", sums.other);
            Fixture.say("[J", sums.longs);
            Fixture.say("[B", sums.bytes);
        });
    }
}
