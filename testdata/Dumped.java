import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.locks.LockSupport;

/** A heap with a value of every kind, for comparing heap dumps. */
public class Dumped {
    static class Base {
        byte b = -2;
        int shadowed = 1;
    }

    static class Sample extends Base {
        static boolean sz = true;
        static byte sb = -3;
        static char sc = 'Ω';
        static short ss = -300;
        static int si = 0x01020304;
        static long sj = 0x5EC2E75EC2E75EC2L;
        static float sf = -1.25f;
        static double sd = 1e300;
        static Object text = "static text";

        boolean z = true;
        char c = '語';
        short s = -12345;
        int shadowed = 0x7A6B5C4D;
        long größe = 0x5EC2E75EC2E75EC2L;
        float f = 3.5f;
        double d = Math.PI;
        Object nothing;
        Object type = int.class;
        Object[] arrays = {
            new boolean[] {true, false, true}, new byte[] {1, -2, 3}, new char[] {'a', '語'}, new short[] {1, -300},
            new int[] {1, -70000}, new long[] {1, 0x5EC2E75EC2E75EC2L}, new float[] {1.5f, -2}, new double[] {1e-300, 2},
            new int[0], new String[][] {{"hunter2-secret", null, "秘密"}}, new Größe(),
        };
    }

    static class Größe {}
    static class Link { Object next; }
    static class Leaf {}
    static class Many {}
    static class Soft {}
    static class Weak {}
    static class Dropped {}
    static class OnStack {}
    static class OnVirtualStack {}

    static Sample sample = new Sample();
    static Link chain = new Link();
    static Many[] many = new Many[1000];
    // These two are larger than what is encoded in one piece.
    static long[] longs = new long[200_000];
    static Object[] sparse = new Object[200_000];
    static Object soft = new SoftReference<>(new Soft());
    static Object weak, dropped, virtual;

    static void hold(Object o, CountDownLatch started) {
        started.countDown();
        while (o.hashCode() != -1) {
            LockSupport.park();
        }
    }

    /** An idle carrier would end by itself after 30 seconds, between two dumps that are compared. */
    static void endCarriers() throws InterruptedException {
        for (Thread t : Thread.getAllStackTraces().keySet()) {
            if (t instanceof ForkJoinWorkerThread) {
                ((ForkJoinWorkerThread) t).getPool().shutdown();
                t.join();
            }
        }
    }

    static void fill() {
        Link second = new Link();
        second.next = new Object[] {null, new Leaf()};
        chain.next = second;
        for (int i = 0; i < many.length; i++) {
            many[i] = new Many();
        }
        for (int i = 0; i < longs.length; i++) {
            longs[i] = i * 0x100000001L;
        }
        sparse[sparse.length - 1] = "last";
    }

    public static void main(String[] args) throws Exception {
        fill();
        CountDownLatch started = new CountDownLatch(Fixture.release() >= 21 ? 2 : 1);
        new Thread(() -> hold(new OnStack(), started)).start();
        if (Fixture.release() >= 21) {
            Runnable task = () -> hold(new OnVirtualStack(), started);
            virtual = Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        }
        started.await();
        while (virtual != null && ((Thread) virtual).getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        endCarriers();
        System.gc();
        Fixture.serve(words -> {
            weak = new WeakReference<>(new Weak());
            for (int i = 0; i < 100; i++) {
                dropped = new Dropped();
            }
            dropped = null;
        });
    }
}
