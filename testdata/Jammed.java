import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Requests wait for a monitor, whose owner waits for a lock, whose owner is deep in recursion. It says "owner NAME" for each thread that waits. */
public class Jammed {
    static final class Stock {}

    static final Stock STOCK = new Stock();
    static final ReentrantLock LEDGER = new ReentrantLock(), FORGOTTEN = new ReentrantLock();
    static final ReentrantReadWriteLock PRICES = new ReentrantReadWriteLock();
    static final List<Thread> THREADS = new ArrayList<>();

    static void reserve() {
        synchronized (STOCK) {
            book();
        }
    }

    static void book() { LEDGER.lock(); }

    static void audit() {
        book();
        PRICES.readLock().lock();
        ping(500);
    }

    static void ping(int left) {
        while (left == 0) LockSupport.park();
        pong(left);
    }

    static void pong(int left) { ping(left - 1); }

    static void start(String name, Runnable body, Thread.State state) throws InterruptedException {
        Thread t = new Thread(body, name);
        t.setDaemon(true);
        t.start();
        THREADS.add(t);
        while (t.getState() != state) Thread.sleep(1);
    }

    public static void main(String[] args) throws Exception {
        start("auditor", Jammed::audit, Thread.State.WAITING);
        start("clerk", Jammed::reserve, Thread.State.WAITING);
        Runnable request = Jammed::reserve;
        for (int i = 0; i < 5; i++) start("request-" + i, request, Thread.State.BLOCKED);
        start("writer", PRICES.writeLock()::lock, Thread.State.WAITING);
        start("careless", FORGOTTEN::lock, Thread.State.TERMINATED);
        start("stranded", FORGOTTEN::lock, Thread.State.WAITING);
        for (Thread t : THREADS) {
            ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(t.getId());
            if (info != null && info.getLockOwnerName() != null) Fixture.say("owner " + t.getName(), info.getLockOwnerName());
        }
        Fixture.serve(words -> {});
    }
}
