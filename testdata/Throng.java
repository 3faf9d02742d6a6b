// jdk: 21

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Parks as many virtual threads as its argument says, none with a name. Two of them are deadlocked. */
public class Throng {
    static final int DEPTHS = 10;
    static final ExecutorService EXECUTOR = Executors.newVirtualThreadPerTaskExecutor();
    static final ExecutorService PLATFORM_EXECUTOR = Executors.newThreadPerTaskExecutor(Thread::new);

    public static void main(String[] args) throws Exception {
        int count = Integer.parseInt(args[0]);
        Thread[] threads = new Thread[count - 2];
        CountDownLatch started = new CountDownLatch(threads.length);
        for (int i = 0; i < threads.length; i++) {
            int index = i;
            EXECUTOR.execute(() -> {
                threads[index] = Thread.currentThread();
                started.countDown();
                descend(index % DEPTHS);
            });
        }
        started.await();
        PLATFORM_EXECUTOR.execute(() -> descend(0));

        ReentrantLock left = new ReentrantLock(), right = new ReentrantLock();
        CountDownLatch holding = new CountDownLatch(2);
        Thread first = cross(left, right, holding), second = cross(right, left, holding);
        while (!left.hasQueuedThreads() || !right.hasQueuedThreads()) {
            Thread.sleep(1);
        }
        List<Thread> all = new ArrayList<>(List.of(threads));
        all.addAll(List.of(first, second));
        for (Thread thread : all) {
            while (thread.getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
        }
        Fixture.say("first", first.threadId());
        Fixture.say("second", second.threadId());
        Fixture.serve();
    }

    static Thread cross(Lock held, Lock wanted, CountDownLatch holding) {
        return Thread.startVirtualThread(() -> {
            held.lock();
            holding.countDown();
            while (holding.getCount() > 0) {
                Thread.yield();
            }
            wanted.lock();
        });
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        }
        while (true) {
            LockSupport.park();
        }
    }
}
