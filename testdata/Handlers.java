// jdk: 7

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads wait in or past exception handlers. Each frame has objects in its slots, of which the
 * collector keeps only those that are there whichever instruction had thrown. From JDK 27 on it
 * takes any instruction to be able to.
 */
public class Handlers {
    static final class KeptFromBeforeTry {}
    static final class KeptFromBeforeAnyThrow {}
    static final class KeptThoughBrieflyAnInt {}
    static final class KeptByHandler {}
    static final class LostPastHandler {}
    static final class LostInHandler {}
    static final class LostToAnInt {}

    static final CountDownLatch waiting = new CountDownLatch(6);
    static volatile boolean never;

    public static void main(String[] args) throws Exception {
        // A deep stack is decoded from a copy.
        for (final int depth : new int[] {0, 5000}) {
            for (int i = 0; i < 3; i++) {
                final int shape = i;
                Fixture.daemon(new Runnable() {
                    public void run() {
                        if (shape == 0) {
                            pastHandler(depth);
                        } else if (shape == 1) {
                            inHandler(depth);
                        } else {
                            beforeAnyThrow(depth, new KeptFromBeforeAnyThrow());
                        }
                    }
                });
            }
        }
        waiting.await();
        Fixture.serve();
    }

    static void pastHandler(int depth) {
        Object before = new KeptFromBeforeTry();
        try {
            Object shared = null, lost = new LostPastHandler();
        } catch (RuntimeException e) {
            never = true;
        }
        await(depth);
    }

    static void inHandler(int depth) {
        {
            Object shared = null, other = null, becomesInt = null;
        }
        try {
            {
                int shared = 0, other = 0, number = 0;
                Thread.yield();
            }
            Object shared = null, other = null, wasInt = new LostToAnInt(), lost = new LostInHandler();
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            Object kept = new KeptByHandler();
            await(depth);
        }
    }

    static void beforeAnyThrow(int depth, Object given) {
        Object brief = new KeptThoughBrieflyAnInt();
        {
            Object shared = null, reference = null;
        }
        try {
            {
                int shared = 0, number = 0;
            }
            Object shared = null, again = brief, kept = given;
            given = brief = null;
            Thread.yield();
        } catch (RuntimeException e) {
            never = true;
        }
        await(depth);
    }

    static void await(int depth) {
        if (depth > 0) {
            await(depth - 1);
        }
        waiting.countDown();
        while (!never) {
            LockSupport.park();
        }
    }
}
