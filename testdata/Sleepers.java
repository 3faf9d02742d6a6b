import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Parks as many threads as its first argument says, each as many frames deep as its second. */
public class Sleepers {
    static CountDownLatch arrived;

    static void descend(int depth) {
        if (depth > 1) {
            descend(depth - 1);
            return;
        }
        arrived.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    public static void main(String[] args) throws Exception {
        int threads = Integer.parseInt(args[0]), depth = Integer.parseInt(args[1]);
        arrived = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            new Thread(() -> descend(depth), "sleeper-" + i).start();
        }
        arrived.await();
        Fixture.serve();
    }
}
