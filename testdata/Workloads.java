// jdk: 21

import java.io.FileInputStream;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** Keeps two cores busy with the work that the argument names, for profilers to compare. Any command says the laps so far. */
public class Workloads {
    static final LongAdder LAPS = new LongAdder();
    static volatile Object sink;

    static byte[] text(int length) {
        Random random = new Random(1);
        StringBuilder text = new StringBuilder();
        while (text.length() < length) text.append("item-").append(random.nextInt(5000)).append(' ');
        return text.toString().getBytes(StandardCharsets.US_ASCII);
    }

    record Line(String product, int count, long cents) {
        long total() {
            return count * cents;
        }
    }

    /** Small methods, the JDK's among them, which the compiler melts into a few large ones. */
    static class Inlining implements Callable<Object> {
        final List<Line> lines = new ArrayList<>();

        Inlining() {
            Random random = new Random(1);
            for (int i = 0; i < 2000; i++) lines.add(new Line("product-" + random.nextInt(300), 1 + random.nextInt(9), random.nextInt(100_000)));
        }

        static long mix(long x) {
            x = (x ^ x >>> 33) * 0xff51afd7ed558ccdL;
            return (x ^ x >>> 29) * 0xc4ceb9fe1a85ec53L;
        }

        static int digits(long x) {
            int sum = 0;
            for (; x != 0; x /= 10) sum += x % 10;
            return sum;
        }

        static long checksum(Line line) {
            return digits(mix(line.total()) >>> 20);
        }

        public Object call() {
            Map<String, Long> totals = new HashMap<>();
            for (Line line : lines) totals.merge(line.product(), line.total(), Long::sum);
            return new TreeMap<>(totals).size() + lines.stream().filter(line -> line.count() > 2).mapToLong(Inlining::checksum).sum();
        }
    }

    /** Work that the JVM does in stubs of its own. */
    static class Intrinsics implements Callable<Object> {
        final byte[] data = text(1 << 16), copy = new byte[data.length];
        final java.math.BigInteger big = new java.math.BigInteger(8192, new Random(1));

        public Object call() throws Exception {
            sink = MessageDigest.getInstance("SHA-512").digest(data);
            CRC32 crc = new CRC32();
            for (int i = 0; i < 16; i++) {
                System.arraycopy(data, i, copy, 0, data.length - 16);
                crc.update(copy);
                sink = big.shiftRight(6000).multiply(big.shiftRight(6100 + i));
            }
            double sum = 0;
            for (int i = 1; i < 2000; i++) sum += Math.pow(i, 1.1) + Math.log(i);
            return sum + crc.getValue();
        }
    }

    /** zlib through JNI, and system calls. */
    static class NativeCalls implements Callable<Object> {
        final byte[] data = text(1 << 13), packed = new byte[1 << 14], plain = new byte[1 << 14];
        final Deflater deflater = new Deflater();
        final Inflater inflater = new Inflater();

        public Object call() throws Exception {
            deflater.reset();
            deflater.setInput(data);
            deflater.finish();
            int length = deflater.deflate(packed);
            for (int i = 0; i < 4; i++) {
                inflater.reset();
                inflater.setInput(packed, 0, length);
                inflater.inflate(plain);
            }
            for (int i = 0; i < 20; i++) {
                try (FileInputStream zeros = new FileInputStream("/dev/zero")) {
                    zeros.read(plain);
                }
            }
            return Arrays.hashCode(plain);
        }
    }

    static void repeat(Thread.Builder builder, Callable<Object> lap) {
        builder.start(() -> {
            try {
                for (; ; LAPS.increment()) sink = lap.call();
            } catch (Exception e) {
                e.printStackTrace();
                System.exit(1);
            }
        });
    }

    static void onTwoThreads(Supplier<Callable<Object>> work) {
        for (int i = 0; i < 2; i++) repeat(Thread.ofPlatform(), work.get());
    }

    static int[] produce() {
        int[] numbers = new int[200];
        long x = System.nanoTime();
        for (int i = 0; i < numbers.length; i++) numbers[i] = Inlining.digits((x = Inlining.mix(x + i)) >>> 40);
        return numbers;
    }

    static Object consume(int[] numbers) {
        Arrays.sort(numbers);
        return numbers;
    }

    /** Pairs of virtual threads, which are unmounted every few microseconds. */
    static void handOver() {
        for (int i = 0; i < 500; i++) {
            SynchronousQueue<int[]> queue = new SynchronousQueue<>();
            repeat(Thread.ofVirtual(), () -> {
                queue.put(produce());
                return queue;
            });
            repeat(Thread.ofVirtual(), () -> consume(queue.take()));
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "inlining" -> onTwoThreads(Inlining::new);
            case "intrinsics" -> onTwoThreads(Intrinsics::new);
            case "native" -> onTwoThreads(NativeCalls::new);
            case "virtual" -> handOver();
            default -> throw new IllegalArgumentException(args[0]);
        }
        Fixture.serve(words -> Fixture.say("laps", LAPS.sum()));
    }
}
