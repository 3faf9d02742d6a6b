// jdk: 7

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;
import java.util.concurrent.locks.LockSupport;

/** The fixture's side of internal/testing/jvmtest. It is compiled with every fixture, so it keeps to Java 7. */
public final class Fixture {
    /** Carries out one line from the test, split at spaces. */
    public interface Commands {
        void run(String[] words) throws Exception;
    }

    private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);

    private Fixture() {}

    /** Tells the test one fact. The key may hold no tab, and neither may hold a line break. */
    public static void say(String key, Object value) {
        print("SAY " + key + "\t" + value);
    }

    /** Says that the fixture is ready, and idles until stdin closes. */
    public static void serve() throws IOException {
        serve(null);
    }

    /**
     * Says that the fixture is ready, now and after each command. The JVM exits when stdin closes.
     * Every fixture knows two commands: "tick" starts a thread that measures pauses, and "gap" says the
     * longest since the last "gap".
     */
    public static void serve(Commands commands) throws IOException {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        print("READY");
        for (String line; (line = in.readLine()) != null; print("READY")) {
            try {
                if (line.equals("tick")) {
                    new Ticker().start();
                } else if (line.equals("gap")) {
                    Thread.sleep(20); // the ticker must first wake from the pause
                    say("gap_ns", Ticker.longestGap);
                    Ticker.longestGap = 0;
                } else {
                    commands.run(line.split(" "));
                }
            } catch (Throwable e) {
                e.printStackTrace();
                System.exit(1);
            }
        }
        System.exit(0);
    }

    /** Starts a thread that does not keep the JVM alive. */
    public static Thread daemon(Runnable work) {
        Thread thread = new Thread(work);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Returns the JDK's release: 7, 8, 9 and so on. */
    public static int release() {
        String version = System.getProperty("java.specification.version");
        return Integer.parseInt(version.substring(version.indexOf('.') + 1));
    }

    /** Returns how many collections there have been. */
    public static long collections() {
        long n = 0;
        for (GarbageCollectorMXBean gc : ManagementFactory.getGarbageCollectorMXBeans()) {
            n += gc.getCollectionCount();
        }
        return n;
    }

    /** Returns the JVM's own word on offsets and raw memory. */
    public static sun.misc.Unsafe unsafe() throws ReflectiveOperationException {
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        return (sun.misc.Unsafe) field.get(null);
    }

    /** Sees a pause as the application would. It allocates nothing. */
    private static final class Ticker extends Thread {
        static volatile long longestGap;

        @Override
        public void run() {
            for (long last = System.nanoTime(); ; ) {
                LockSupport.parkNanos(500_000);
                long now = System.nanoTime();
                if (now - last > longestGap) {
                    longestGap = now - last;
                }
                last = now;
            }
        }
    }

    // One write for each line, so that the JVM's logs cannot land inside it.
    private static void print(String line) {
        try {
            OUT.write((line + "\n").getBytes("UTF-8"));
        } catch (IOException testIsGone) {
            System.exit(1);
        }
    }
}
