import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Parks a thread below as many calls as its first argument says. Given a library too, it overflows the stack in native code.
 * The property "ballast" fills so many MB of the heap, and with "midway" the call in the middle locks an int[].
 */
public class Abyss {
    static final long[] LOCK = {};
    static final CountDownLatch AT_BOTTOM = new CountDownLatch(1);
    static final byte[] BALLAST = new byte[Integer.getInteger("ballast", 0) << 20];
    static int midway;

    static native void overflow();

    public static void main(String[] args) throws Exception {
        int depth = Integer.parseInt(args[0]);
        if (args.length > 1) {
            System.load(args[1]);
            overflow();
        }
        midway = Boolean.getBoolean("midway") ? depth / 2 : 0;
        Thread deep = new Thread(null, () -> hold(depth), "deep", (1 << 20) + 128L * depth);
        deep.setDaemon(true);
        deep.start();
        AT_BOTTOM.await();
        while (deep.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        Fixture.serve();
    }

    static void hold(int depth) {
        synchronized (LOCK) {
            descend(depth);
        }
    }

    static void holdMidway(int depth) {
        // An array this large shares its first page with no other object.
        synchronized (new int[1 << 20]) {
            descend(depth);
        }
    }

    static void descend(int depth) {
        if (depth == midway) {
            holdMidway(depth - 1);
        } else if (depth > 1) {
            descend(depth - 1);
        }
        AT_BOTTOM.countDown();
        while (true) {
            LockSupport.park();
        }
    }
}
