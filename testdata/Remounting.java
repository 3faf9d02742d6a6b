// jdk: 21

import java.util.concurrent.CountDownLatch;

/** Virtual threads that hold three objects each in their frames alone, and are mounted and unmounted all the time. */
public class Remounting {
    static final int THREADS = 2000;
    static final int HELD = 3;
    static final CountDownLatch STARTED = new CountDownLatch(THREADS);
    static volatile Object sink;
    static volatile boolean running = true;

    static final class Held {
        volatile int uses;
    }

    static void descend(int depth) throws InterruptedException {
        Held held = new Held();
        // It escapes, so the compiler must allocate it.
        sink = held;
        sink = null;
        if (depth > 1) {
            descend(depth - 1);
        } else {
            STARTED.countDown();
            for (int i = 0; running; i++) {
                Thread.sleep(4 + (i & 3));
                held.uses++;
            }
        }
        held.uses++;
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < THREADS; i++) {
            Thread.startVirtualThread(new Runnable() {
                public void run() {
                    try {
                        descend(HELD);
                    } catch (InterruptedException e) {
                        e.printStackTrace();
                    }
                }
            });
        }
        STARTED.await();
        Fixture.say("count Remounting$Held", THREADS * HELD);
        Fixture.serve();
    }
}
