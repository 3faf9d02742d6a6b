import java.util.*;
import java.util.concurrent.*;

/** Holds one of each kind of value, a compiled frame and moved objects, for a test that reads them damaged. */
public class Damaged {
    static Object[] values;

    static int hold(Object held, CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        return held.hashCode();
    }

    public static void main(String[] args) throws Exception {
        List<Object> items = Arrays.asList("one", "zw\u00f6lf \u20ac", 3, 4L, TimeUnit.DAYS, new int[] {5}, Damaged.class);
        Map<String, Object> map = new HashMap<>();
        items.forEach(item -> map.put(item.toString(), item));
        values = new Object[] {
            new ArrayList<>(items), new LinkedList<>(items), new ArrayDeque<>(items), new HashSet<>(items), new ConcurrentLinkedQueue<>(items),
            map, new LinkedHashMap<>(map), new TreeMap<>(map), new ConcurrentHashMap<>(map), new IdentityHashMap<>(map), new Hashtable<>(map),
            new ConcurrentSkipListMap<>(map), new WeakHashMap<>(map), EnumSet.allOf(TimeUnit.class), Collections.unmodifiableMap(map),
        };
        Thread holder = new Thread(() -> {
            for (int i = 5000; ; i--) {
                hold(new Object(), new CountDownLatch(i == 0 ? 1 : 0));
            }
        });
        holder.start();
        while (holder.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        System.gc();
        Fixture.serve();
    }
}
