import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Brings about every kind of pause that its collector has, in a small heap. */
public class Pausing {
    static final byte[][] kept = new byte[6000][];
    static Object garbage;

    /** Replaces old objects at random, which leaves G1 regions that are worth a mixed collection. */
    static void churn() throws InterruptedException {
        Random random = new Random(1);
        for (int i = 0; i < 120000; i++) {
            garbage = new byte[4000];
            if (i % 3 == 0) {
                kept[random.nextInt(kept.length)] = (byte[]) garbage;
            }
            if (i % 2000 == 0) {
                Thread.sleep(5);
            }
        }
    }

    /** Makes young collections fail, and turn into full ones. */
    static void exhaust() {
        List<byte[]> all = new ArrayList<>();
        try {
            while (true) {
                all.add(new byte[30000]);
            }
        } catch (OutOfMemoryError full) {
            all.clear();
        }
    }

    public static void main(String[] args) throws Exception {
        Fixture.serve(words -> {
            if (words[0].equals("collect")) {
                churn();
                // An early ZGC does not recover from a full heap.
                if (!Boolean.getBoolean("spare")) {
                    exhaust();
                }
                System.gc();
                return;
            }
            if (words[0].equals("exit")) {
                System.exit(0);
            }
            for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
                Fixture.say(bean.getName(), bean.getCollectionCount() + " " + bean.getCollectionTime());
            }
        });
    }
}
