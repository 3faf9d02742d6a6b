import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Runs several fixtures in one JVM, for machines on which starting one is dear. Each line of input names a fixture,
 * which then says its truth and takes no commands. "Medley$Calls" keeps threads busy with calls and returns.
 */
public class Medley {
    /** The test keeps "interpreted" from being compiled, and the rest from being inlined. */
    static class Calls {
        static volatile long sink = 1;

        static long leaf(long x) { return x * 31 + 7; }
        static long middle(long x) { return leaf(x) + leaf(x + 1); }
        static long interpreted(long x) { return middle(x) + 1; }
        static long outer(long x) { return interpreted(x) + middle(x); }

        static void spin() {
            while (true) sink = outer(sink);
        }

        public static void main(String[] args) {
            for (int i = 0; i < 5_000; i++) sink = outer(sink);
            CountDownLatch go = new CountDownLatch(1);
            for (int i = 0; i < 24; i++) {
                new Thread(() -> {
                    try {
                        go.await();
                    } catch (InterruptedException e) {
                        throw new IllegalStateException(e);
                    }
                    spin();
                }).start();
            }
            System.out.println("READY");
            go.countDown();
        }
    }

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.setIn(new InputStream() {
            @Override public int read() {
                while (true) LockSupport.park();
            }
        });
        for (String line; (line = in.readLine()) != null; ) {
            java.lang.reflect.Method main = Class.forName(line).getMethod("main", String[].class);
            new Thread(() -> {
                try {
                    main.invoke(null, (Object) args);
                } catch (ReflectiveOperationException e) {
                    e.printStackTrace();
                    System.exit(1);
                }
            }, line).start();
        }
        System.exit(0);
    }
}
