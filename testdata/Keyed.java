import java.util.*;
import java.util.concurrent.*;

/** Holds maps of every kind, small and large, threads of one name, and a ThreadLocal that leaks in each worker of a pool. */
public class Keyed {
    static class Value {
        final int id;
        Value(int id) { this.id = id; }
    }

    static class Context {}

    enum Colour { RED, GREEN {} }

    static final int LARGE = 3000, WORKERS = 200;
    static final String ODD = "a \"b\" \\ ]\n\u001b[2J \u202e \u20ac \ud83d\ude00";
    static final List<Object> MAPS = new ArrayList<>(), KEYS = new ArrayList<>();
    static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();
    static final Context[] HARMLESS = {new Context(), new Context(), new Context()};
    static final Map<String, Object> SECRETS = new HashMap<>();
    static int values;

    /** Says the step to each value that the test asks for, in order of id. */
    static Value value(String step) {
        Fixture.say("value " + values, "Keyed.MAPS.elementData[" + MAPS.size() + "]" + step);
        return new Value(values++);
    }

    static void put(Map<Object, Object> map, Object key, String step) {
        KEYS.add(key);
        map.put(key, value(step));
    }

    static Map<Object, Object> withStrings(Map<Object, Object> map, int n) {
        for (int i = 0; i < n; i++) {
            KEYS.add("key-" + i);
            map.put(KEYS.get(KEYS.size() - 1), "other");
        }
        put(map, "key-1x", "[\"key-1x\"]");
        put(map, "", "[\"\"]");
        put(map, ODD, "[\"a \\\"b\\\" \\\\ ]\\n\\u001b[2J \\u202e \u20ac \ud83d\ude00\"]");
        return map;
    }

    static Map<Object, Object> withLongs(Map<Object, Object> map) {
        for (long i = 0; i < LARGE; i++) map.put(i * 2, "other");
        for (long key : new long[] {-7, 1001, 1L << 40}) put(map, key, "[" + key + "]");
        return map;
    }

    static Map<Object, Object> withBoxes(Map<Object, Object> map) {
        withStrings(map, LARGE);
        put(map, -42, "[(Integer)-42]");
        put(map, -42L, "[(Long)-42]");
        put(map, "-42", "[\"-42\"]");
        put(map, (short) -3, "[-3]");
        put(map, (byte) 9, "[9]");
        put(map, 'c', "['c']");
        put(map, true, "[true]");
        put(map, 2.0, "[2.0]");
        put(map, 0.1f, "[0.1]");
        put(map, Colour.GREEN, "[GREEN]");
        return map;
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void fillMaps() throws Exception {
        for (int n : new int[] {2, LARGE}) {
            for (Map<Object, Object> map : Arrays.<Map<Object, Object>>asList(
                    new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(), new TreeMap<>(Collections.reverseOrder()), new Hashtable<>(), new Properties(),
                    new IdentityHashMap<>(), new WeakHashMap<>(), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(), new HashMap<Object, Object>() {})) {
                MAPS.add(withStrings(map, n));
            }
        }
        MAPS.add(withLongs(new TreeMap<>()));
        MAPS.add(withLongs(new ConcurrentSkipListMap<>()));
        MAPS.add(withLongs(new HashMap<>()));
        MAPS.add(withBoxes(new Hashtable<>()));
        MAPS.add(withBoxes(new ConcurrentHashMap<>()));
        for (Map<Object, Object> map : Arrays.<Map<Object, Object>>asList(new HashMap<>(), new WeakHashMap<>(), new IdentityHashMap<>())) {
            put(withStrings(map, 100), null, "[null]");
            MAPS.add(map);
        }
        // These keys have one hash, so their bin is a tree.
        Map<Object, Object> colliding = withStrings(new ConcurrentHashMap<>(), 100);
        for (long i = 1; i <= 12; i++) put(colliding, i << 32 | i, "[" + (i << 32 | i) + "]");
        MAPS.add(colliding);
        Map enums = new EnumMap<>(Colour.class);
        put(enums, Colour.GREEN, "[GREEN]");
        MAPS.add(enums);
        MAPS.add(Collections.unmodifiableMap(Collections.synchronizedMap(withStrings(new HashMap<>(), LARGE))));
        MAPS.add(Collections.singletonMap("one", value("[\"one\"]")));
        if (Fixture.release() >= 11) {
            MAPS.add(Map.class.getMethod("of", Object.class, Object.class).invoke(null, "one", value("[\"one\"]")));
            MAPS.add(Map.class.getMethod("copyOf", Map.class).invoke(null, withStrings(new HashMap<>(), 100)));
        }
        Fixture.say("values", values);
    }

    static void start(String name, int id) throws InterruptedException {
        Semaphore set = new Semaphore(0);
        Fixture.daemon(() -> {
            LOCAL.set(new int[id]);
            set.release();
            new Semaphore(0).acquireUninterruptibly();
        }).setName(name);
        set.acquire();
    }

    public static void main(String[] args) throws Exception {
        fillMaps();
        for (int i = 0; i < 3; i++) SECRETS.put("secret-key-" + i, Collections.singletonMap("secret-key", new byte[1 << 20]));
        start("twin", 100_000);
        start("twin", 100_001);
        start(ODD, 100_002);
        CountDownLatch done = new CountDownLatch(WORKERS);
        ExecutorService pool = Executors.newFixedThreadPool(WORKERS);
        for (int i = 0; i < WORKERS; i++) {
            pool.execute(() -> {
                LOCAL.set(new Context());
                done.countDown();
            });
        }
        done.await();
        Fixture.serve();
    }
}
