import java.io.FileInputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.LongAdder;

/**
 * Threads that use the processor in the ways that a sampler can get wrong. Each argument starts one, and names
 * it and its method. The command "cpu KIND" says the time of a kind, and "laps" the work that all have done.
 */
public class Burners {
    static final ThreadMXBean BEAN = ManagementFactory.getThreadMXBean();
    static final LongAdder laps = new LongAdder();
    static volatile long sink = 1;

    static void lap() {
        long x = sink;
        for (int i = 0; i < 20_000; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
            x ^= x << 17;
        }
        sink = x;
        laps.increment();
    }

    static void burn(long micros) {
        for (long end = BEAN.getCurrentThreadCpuTime() + 1000 * micros; BEAN.getCurrentThreadCpuTime() < end; ) lap();
    }

    static Void steady() {
        while (true) lap();
    }

    /** On a loaded machine it is ready to run nearly all the time, like a steady thread, but uses less. */
    static Void bursty() throws Exception {
        while (true) {
            burn(500);
            Thread.sleep(5);
        }
    }

    /** It is nearly always asleep, like a worker of a server with little to do. */
    static Void dozing() throws Exception {
        while (true) {
            lap();
            Thread.sleep(20);
        }
    }

    static Void deep(int depth) {
        return depth == 0 ? steady() : deep(depth - 1);
    }

    static Void reading() throws Exception {
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        try (FileChannel zeros = new FileInputStream("/dev/zero").getChannel()) {
            while (true) zeros.read((ByteBuffer) ((java.nio.Buffer) buffer).clear());
        }
    }

    static Void spawning(long micros) throws Exception {
        while (true) {
            Thread child = new Thread(() -> burn(micros), "child");
            child.start();
            child.join();
        }
    }

    static Void virtual() throws Exception {
        Runnable task = () -> {
            for (; ; Thread.yield()) lap();
        };
        ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task)).join();
        return null;
    }

    static Callable<Void> work(String kind) {
        switch (kind) {
            case "steady": return Burners::steady;
            case "bursty": return Burners::bursty;
            case "dozing": return Burners::dozing;
            case "deep": return () -> deep(200);
            case "deeper": return () -> deep(5000);
            case "reading": return Burners::reading;
            case "spawning": return () -> spawning(50_000);
            case "swarming": return () -> spawning(200);
            case "virtual": return Burners::virtual;
            default: throw new IllegalArgumentException(kind);
        }
    }

    public static void main(String[] args) throws Exception {
        List<Thread> threads = new ArrayList<>();
        CountDownLatch begun = new CountDownLatch(args.length);
        for (String kind : args) {
            Callable<Void> work = work(kind);
            threads.add(new Thread(new FutureTask<>(() -> {
                begun.countDown();
                return work.call();
            }), kind));
        }
        for (int i = 0; i < 200; i++) lap();
        for (Thread thread : threads) thread.start();
        // A thread gives the kernel its name only when it first runs, which may be long after start has returned.
        begun.await();
        Fixture.serve(command -> {
            if (command[0].equals("laps")) {
                Fixture.say("laps", laps.sum());
                return;
            }
            long sum = 0;
            for (Thread thread : threads) sum += thread.getName().equals(command[1]) ? BEAN.getThreadCpuTime(thread.getId()) : 0;
            Fixture.say("cpu_ns", sum);
        });
    }
}
