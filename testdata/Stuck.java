import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Deadlocks that the JVM does not report, beside waits that only look like them. */
public class Stuck {
    static final CountDownLatch BOTH_STARTED = new CountDownLatch(2);

    static class Left {
        static final int VALUE = meet() + Right.VALUE;
    }

    static class Right {
        static final int VALUE = meet() + Left.VALUE;
    }

    static int meet() {
        BOTH_STARTED.countDown();
        try {
            BOTH_STARTED.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return 1;
    }

    interface Work {
        void run() throws InterruptedException;
    }

    public static void main(String[] args) throws Exception {
        start("init-left", () -> System.out.println(Left.VALUE));
        start("init-right", () -> System.out.println(Right.VALUE));
        BOTH_STARTED.await();
        start("init-behind", () -> System.out.println(Left.VALUE));

        // A lock notes its first reader in a field, and the others in a ThreadLocal.
        ReentrantReadWriteLock alone = new ReentrantReadWriteLock(), shared = new ReentrantReadWriteLock();
        park("upgrader-first", () -> {
            alone.readLock().lock();
            alone.writeLock().lock();
        });
        shared.readLock().lock();
        park("upgrader-second", () -> {
            shared.readLock().lock();
            shared.writeLock().lockInterruptibly();
        });

        ReentrantReadWriteLock busy = new ReentrantReadWriteLock(), timed = new ReentrantReadWriteLock();
        busy.readLock().lock();
        park("former-reader", () -> {
            busy.readLock().lock();
            busy.readLock().unlock();
            busy.writeLock().lock();
        });
        park("upgrader-timed", () -> {
            timed.readLock().lock();
            timed.writeLock().tryLock(1, TimeUnit.DAYS);
        });

        for (int length : new int[] {5_000, 100_000}) {
            park(new String(new char[length - 3]).replace('\0', 'x') + "END", () -> new CountDownLatch(1).await());
        }
        Fixture.serve();
    }

    static Thread start(String name, Work work) {
        Thread thread = Fixture.daemon(() -> {
            try {
                work.run();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        thread.setName(name);
        return thread;
    }

    static void park(String name, Work work) throws InterruptedException {
        Thread thread = start(name, work);
        while (LockSupport.getBlocker(thread) == null || thread.getState() == Thread.State.RUNNABLE) {
            Thread.sleep(1);
        }
    }
}
