import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Semaphore;

/** Threads that use a set amount of CPU or of heap when they are told to, and rest in between. */
public class Hogs {
    static final ThreadMXBean BEAN = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final String ODD_NAME = "\u6ce8\u6587 \u001b]2;owned\u0007\u001b[2J\n";
    static volatile Object sink;

    static final class Hog extends Thread {
        final Semaphore go = new Semaphore(0), done = new Semaphore(0);
        final int millis, megabytes;

        Hog(String name, int millis, int megabytes) {
            super(name);
            this.millis = millis;
            this.megabytes = megabytes;
            setDaemon(true);
            start();
        }

        @Override
        public void run() {
            while (true) {
                go.acquireUninterruptibly();
                long end = BEAN.getCurrentThreadCpuTime() + millis * 1_000_000L;
                for (int i = 0; i < megabytes * 1024; i++) sink = new byte[i % 1024 == 0 ? 200_000 : 800];
                while (BEAN.getCurrentThreadCpuTime() < end) {}
                done.release();
            }
        }

        void finish() {
            done.acquireUninterruptibly();
            while (getState() != State.WAITING) Thread.yield();
        }
    }

    public static void main(String[] args) throws Exception {
        Hog[] hogs = {new Hog("a-name-of-more-than-15-bytes", 300, 2), new Hog("worker-1", 100, 150), new Hog("worker-2", 100, 20), null};
        new Hog(ODD_NAME + "and a long tail".replace(" ", " very, very, very, very, very "), 0, 0);
        Fixture.serve(words -> {
            if (words[0].equals("spin")) {
                Fixture.daemon(Hogs::spin).setName("spinner");
                return;
            }
            if (words[0].equals("churn")) {
                Fixture.daemon(Hogs::churn);
                return;
            }
            long[] cpu = new long[hogs.length], bytes = new long[hogs.length];
            for (int i = 0; i < hogs.length - 1; i++) {
                cpu[i] = BEAN.getThreadCpuTime(hogs[i].getId());
                bytes[i] = BEAN.getThreadAllocatedBytes(hogs[i].getId());
            }
            hogs[hogs.length - 1] = new Hog("newcomer " + words[1], 100, 10);
            for (Hog hog : hogs) hog.go.release();
            for (int i = 0; i < hogs.length; i++) {
                hogs[i].finish();
                Fixture.say("cpu " + hogs[i].getName(), BEAN.getThreadCpuTime(hogs[i].getId()) - cpu[i]);
                Fixture.say("bytes " + hogs[i].getName(), BEAN.getThreadAllocatedBytes(hogs[i].getId()) - bytes[i]);
            }
        });
    }

    /** Gives each small task a thread of its own. */
    static void churn() {
        for (Semaphore done = new Semaphore(0); ; done.acquireUninterruptibly()) {
            new Thread(() -> {
                while (BEAN.getCurrentThreadCpuTime() < 10_000_000) {}
                done.release();
            }).start();
        }
    }

    static void spin() {
        while (true) sink = null;
    }
}
