// jdk: 21

import java.util.ArrayList;
import java.util.List;

/** Virtual threads that leave their carriers inside a call, or while they wait for a monitor. */
public class Unmounting {
    static final class Lock {}
    static final class Signal {}

    static final class Calls {
        static void nap(long millis) throws InterruptedException { Thread.sleep(millis); }
    }

    interface Job { void run() throws Exception; }

    static final Lock LOCK = new Lock();
    static Object sink;

    /** Starts a thread that says, under its id, how long the job took. */
    static Thread timed(Job job, List<long[]> times) {
        long[] time = new long[2];
        times.add(time);
        return Thread.startVirtualThread(() -> {
            long start = System.nanoTime();
            try {
                job.run();
            } catch (Exception e) {
                throw new AssertionError(e);
            }
            time[1] = System.nanoTime() - start;
            time[0] = Thread.currentThread().threadId();
        });
    }

    static void await(List<Thread> threads, Thread.State state) throws InterruptedException {
        for (Thread thread : threads) {
            while (thread.getState() != state) Thread.sleep(1);
        }
    }

    static void run(String[] words) throws Exception {
        int n = Integer.parseInt(words[1]);
        long millis = Long.parseLong(words[2]);
        List<Thread> threads = new ArrayList<>();
        List<long[]> times = new ArrayList<>();
        Signal signal = new Signal();
        switch (words[0]) {
            case "nap" -> {
                for (int i = 0; i < n; i++) {
                    threads.add(timed(() -> Calls.nap(millis), times));
                    Thread.sleep(3);
                }
            }
            case "contend" -> {
                synchronized (LOCK) {
                    for (int i = 0; i < n; i++) threads.add(timed(() -> { synchronized (LOCK) { sink = LOCK; } }, times));
                    await(threads, Thread.State.BLOCKED);
                    System.gc();
                    Thread.sleep(millis);
                }
            }
            case "timeout" -> {
                for (int i = 0; i < n; i++) threads.add(timed(() -> { synchronized (signal) { signal.wait(millis); } }, times));
            }
            case "notify" -> {
                for (int i = 0; i < n; i++) threads.add(timed(() -> { synchronized (signal) { signal.wait(); } }, times));
                await(threads, Thread.State.WAITING);
                Thread.sleep(millis);
                synchronized (signal) { signal.notifyAll(); }
            }
            default -> { // all fight for the lock, among many collections
                long end = System.nanoTime() + millis * 1_000_000;
                for (int i = 0; i < n; i++) {
                    threads.add(timed(() -> {
                        for (int round = 0; System.nanoTime() < end; round++) {
                            synchronized (LOCK) {
                                sink = new byte[50_000];
                                if (round % 16 == 0) LOCK.wait(1);
                            }
                        }
                    }, times));
                }
            }
        }
        for (Thread thread : threads) thread.join();
        for (long[] time : times) Fixture.say(Long.toString(time[0]), time[1]);
    }

    public static void main(String[] args) throws Exception {
        Fixture.serve(Unmounting::run);
    }
}
