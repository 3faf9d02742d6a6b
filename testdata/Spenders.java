import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** Spends CPU time on command, and says how much. Some of its threads have the names of the JVM's own. */
public class Spenders {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final String[] NAMES = {"a name of more than fifteen bytes, é", "GC Thread#0", "C2 CompilerThread0", "VM Thread"};
    static final long MILLI = 1_000_000;
    static final List<Thread> spenders = new ArrayList<>();
    static final List<int[]> kept = new ArrayList<>();
    static Thread spinner;

    static void spend(long nanos) {
        while (THREADS.getCurrentThreadCpuTime() < nanos) {}
    }

    public static void main(String[] args) throws Exception {
        Fixture.serve(words -> {
            switch (words[0]) {
                case "spend":
                    for (String name : NAMES) {
                        CountDownLatch done = new CountDownLatch(1);
                        long nanos = (spenders.size() + 1) * 30 * MILLI;
                        Thread t = new Thread(() -> {
                            spend(nanos);
                            done.countDown();
                            while (true) LockSupport.park();
                        }, name);
                        t.start();
                        done.await();
                        spenders.add(t);
                        Fixture.say(name, THREADS.getThreadCpuTime(t.getId()));
                    }
                    break;
                case "rename":
                    Thread first = spenders.get(0);
                    long before = THREADS.getThreadCpuTime(first.getId());
                    first.setName(words[1]);
                    do LockSupport.unpark(first); while (THREADS.getThreadCpuTime(first.getId()) < before + MILLI);
                    break;
                case "brief":
                    for (int i = 0; i < 100; i++) Fixture.daemon(() -> spend(2 * MILLI)).join();
                    Fixture.say("spent", 100 * 2 * MILLI);
                    break;
                case "spin":
                    spinner = Fixture.daemon(() -> {
                        while (!Thread.interrupted()) {}
                    });
                    break;
                case "rest":
                    spinner.interrupt();
                    break;
                case "keep":
                    for (int i = 0; i < 500_000; i++) kept.add(new int[1]);
                    break;
                case "collect":
                    for (int i = 0; i < 3; i++) System.gc();
                    break;
                case "dump":
                    for (int i = 0; i < 300; i++) Thread.getAllStackTraces();
                    break;
                default:
                    throw new IllegalArgumentException(words[0]);
            }
        });
    }
}
