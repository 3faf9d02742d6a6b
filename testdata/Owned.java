import java.lang.reflect.Field;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/** Wastes known numbers of objects behind known fields. No two fields hold the same value. It says which "collections" it has filled. */
public class Owned {
    static class Cart {
        final byte[] thumb = new byte[3000];
        final List<String> coupons = new LinkedList<>();
        final AtomicReference<Optional<String>> note = new AtomicReference<>(Optional.of(text(99)));
        String country;
    }

    static class GiftCart extends Cart {}

    static final Cart[] CARTS = new Cart[1000];
    static final Collection<Object> LINKED = new LinkedList<>(), DEQUE = new ArrayDeque<>(), BLOCKING = new LinkedBlockingQueue<>(),
        LOCK_FREE = new ConcurrentLinkedQueue<>(), COPIED = new CopyOnWriteArrayList<>(), WRAPPED = Collections.synchronizedList(new ArrayList<>());
    static final Map<Object, Object> HASHED = new HashMap<>(), ORDERED = new LinkedHashMap<>(), TREE = new TreeMap<>(),
        CONCURRENT = new ConcurrentHashMap<>(), SKIPPING = new ConcurrentSkipListMap<>(), TABLE = new Hashtable<>();

    /** Takes two bytes a character on any release. */
    static String text(int n) {
        char[] text = new char[8];
        Arrays.fill(text, (char) (0x4e00 + n));
        return new String(text);
    }

    static void hold() {
        long[][] held = new long[100][];
        for (int i = 0; i < held.length; i++) held[i] = new long[] {77, 78, 79};
        while (held[0].length > 0) LockSupport.park();
    }

    @SuppressWarnings("unchecked")
    static String fill() throws Exception {
        for (int i = 0; i < CARTS.length; i++) {
            CARTS[i] = i % 2 == 0 ? new Cart() : new GiftCart();
            CARTS[i].country = text(i % 10);
        }
        String names = "";
        long value = 7_000_000_000L;
        for (Field field : Owned.class.getDeclaredFields()) {
            Object all = field.get(null);
            if (all == CARTS) continue;
            names += field.getName() + " ";
            value++;
            for (int i = 0; i < 300; i++) {
                if (all instanceof Map) ((Map<Object, Object>) all).put(value * 1000 + i, new Long(value));
                else ((Collection<Object>) all).add(new Long(value));
            }
        }
        return names;
    }

    public static void main(String[] args) throws Exception {
        Fixture.say("collections", fill());
        Fixture.say("array base", Fixture.unsafe().arrayBaseOffset(byte[].class));
        Thread holder = new Thread(Owned::hold);
        holder.setDaemon(true);
        holder.start();
        while (holder.getState() != Thread.State.WAITING) Thread.sleep(1);
        Fixture.serve(words -> {});
    }
}
