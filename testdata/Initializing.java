// jdk: 7

import java.util.concurrent.CountDownLatch;

/** A thread waits in a class's initializer, which the JVM has called from Java code. */
public class Initializing {
    static final CountDownLatch inside = new CountDownLatch(1), never = new CountDownLatch(1);

    static final class Slow {
        static {
            inside.countDown();
            try {
                never.await();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Thread thread = Fixture.daemon(new Runnable() {
            public void run() {
                new Slow();
            }
        });
        inside.await();
        while (thread.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        Fixture.serve();
    }
}
