import java.lang.management.ManagementFactory;
import java.lang.reflect.Array;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.*;
import java.util.concurrent.*;

/** Values of every kind, each with what Java's own accessors and iterators say of it. Any argument leaves out the young collections. */
public class Values extends ValuesBase {
    enum Color {
        RED, GREEN { }, BLUE;
        final String name = "not the constant's name";
    }

    static class Parent { int hidden = 1; }

    static class Sample extends Parent {
        static final String NESTED = "nested";
        int hidden = 2;
        boolean z = true;
        byte b = -128;
        char c = '\u4e16';
        short s = -2;
        long j = Long.MIN_VALUE + 1;
        float f = 0.1f;
        double d = Double.NaN, e = Double.NEGATIVE_INFINITY;
        String latin = "caf\u00e9", wide = "\u4e16\ud83d\ude00", control = "\033[2J", none;
        Long box = 7L;
        Color color = Color.GREEN;
        Class<?> type = int[].class;
        int[] ints = {1, -2};
        List<String> names = new ArrayList<>(Arrays.asList("a", "b"));
        Sample self = this;
    }

    /** Its fields have the names of ArrayList's. */
    static class Tagged extends ArrayList<String> {
        int size = 99;
        String elementData = "mine";
    }

    /** Keys that share a bin, which so becomes a tree. */
    static class Clash implements Comparable<Clash> {
        final int id;
        Clash(int id) { this.id = id; }
        public int hashCode() { return 1; }
        public int compareTo(Clash other) { return id - other.id; }
    }

    static final Sample SAMPLE = new Sample();
    static final Tagged TAGGED = new Tagged();
    static final int[] HUGE = new int[1_000_000];
    static final List<Object> MANY = Collections.nCopies(120_000, null);
    static final String LONG = new String(new char[100_000]).replace('\0', 'x');
    static final List<String> LINKED = new LinkedList<>(Arrays.asList("p", "q", "r"));
    static final Map<String, String> DAMAGED = new HashMap<>(Collections.singletonMap("k", "v"));
    static final Object FRESH = new Object(), HASHED = new Object(), LOCKED = new Object(), INFLATED = new Object();
    static Object aged, garbage;
    static final List<Object> CASES = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        TAGGED.add("t");
        Fixture.unsafe().putInt(DAMAGED, offset(HashMap.class, "size"), 2);
        sequences();
        maps();
        if (Fixture.release() >= 9) {
            immutables();
        }
        resizing();
        System.gc();
        long before = copyingPauses();
        aged = new Object();
        while (args.length == 0 && copyingPauses() < before + 2) {
            garbage = new byte[1 << 16];
        }
        Fixture.say("age", copyingPauses() - before);
        for (int i = 0; i < CASES.size(); i++) {
            Object c = CASES.get(i);
            Fixture.say("case " + i, c.getClass().getName() + " " + show(c));
        }
        Fixture.say("cases", CASES.size());
        Fixture.say("HASHED", System.identityHashCode(HASHED));
        Fixture.say("LOCKED", System.identityHashCode(LOCKED));
        Fixture.say("INFLATED", System.identityHashCode(INFLATED));
        synchronized (INFLATED) {
            INFLATED.wait(1);
            synchronized (LOCKED) {
                Fixture.serve(words -> {
                    if (words[0].equals("crowd")) {
                        crowd();
                    } else {
                        crowd = null;
                        System.gc();
                    }
                });
            }
        }
    }

    static final class Kept {
        final long id;
        Kept(long id) { this.id = id; }
    }

    static Object[] crowd, kept, twins;

    /** Spreads a few objects through a crowd. Once that is dropped, any collector will move them. */
    static void crowd() throws Exception {
        crowd = new Object[400_000];
        kept = new Object[1_000];
        twins = new Object[2];
        for (int i = 0; i < crowd.length; i++) {
            crowd[i] = new long[1];
            if (i % 400 == 0) {
                kept[i / 400] = new Kept(i / 400);
            }
            if (i % 200_000 == 100_000) {
                URL[] path = {Values.class.getProtectionDomain().getCodeSource().getLocation()};
                twins[i / 200_000] = URLClassLoader.class.getConstructor(String.class, URL[].class, ClassLoader.class)
                    .newInstance("twin" + i / 200_000, path, null).loadClass("Values$Parent");
            }
        }
    }

    static long offset(Class<?> owner, String field) throws Exception {
        return Fixture.unsafe().objectFieldOffset(owner.getDeclaredField(field));
    }

    static void sequences() {
        List<Collection<Object>> all = Arrays.asList(new ArrayList<>(), new LinkedList<>(), new Vector<>(), new Stack<>(),
            new ArrayDeque<>(), new PriorityQueue<>(), new CopyOnWriteArrayList<>(), new CopyOnWriteArraySet<>(),
            new HashSet<>(), new LinkedHashSet<>(), new TreeSet<>(), ConcurrentHashMap.newKeySet(), new ConcurrentSkipListSet<>(),
            new ConcurrentLinkedQueue<>(), new ConcurrentLinkedDeque<>(), new LinkedTransferQueue<>(), new LinkedBlockingQueue<>(),
            new LinkedBlockingDeque<>(), new ArrayBlockingQueue<>(41), new PriorityBlockingQueue<>(),
            Collections.newSetFromMap(new IdentityHashMap<>()), Collections.synchronizedList(new LinkedList<>()));
        for (Collection<Object> c : all) {
            CASES.add(c);
            new Random(1).ints(40).forEach(c::add);
            // Rings come to wrap around, and linked queues keep spent nodes.
            for (int i = 0; i < 30; i++) {
                c.remove(c.iterator().next());
                c.add(i);
            }
            c.remove(7);
            if (c instanceof Deque) {
                ((Deque<Object>) c).addFirst(-1);
            }
        }
        List<String> withNull = Arrays.asList("a", null);
        Collections.addAll(CASES, withNull, Collections.unmodifiableList(Collections.checkedList(withNull, String.class)),
            Collections.unmodifiableSet(new TreeSet<>(LINKED)), Collections.emptyList(), Collections.emptySet(),
            Collections.singleton(1), Collections.singletonList(null), new ArrayList<>(), new ArrayDeque<>(), new HashSet<>(),
            new ConcurrentLinkedQueue<>(), new LinkedTransferQueue<>(), new DelayQueue<>(), EnumSet.of(Color.RED, Color.BLUE),
            EnumSet.allOf(Character.UnicodeScript.class), new long[] {-1, 1L << 60}, new byte[] {-1}, new String[] {"", null});
    }

    /** G1 counts the pauses of a concurrent cycle too, which age nothing. */
    static long copyingPauses() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
            .filter(gc -> !gc.getName().equals("G1 Concurrent GC")).mapToLong(gc -> gc.getCollectionCount()).sum();
    }

    static void maps() {
        List<Map<Object, Object>> all = Arrays.asList(new HashMap<>(), new LinkedHashMap<>(4, 1, true), new TreeMap<>(),
            new Hashtable<>(), new Properties(), new IdentityHashMap<>(), new WeakHashMap<>(), new ConcurrentHashMap<>(),
            new ConcurrentSkipListMap<>(), Collections.synchronizedMap(new TreeMap<>()));
        for (Map<Object, Object> m : all) {
            CASES.add(m);
            for (int i = 0; i < 100; i++) {
                m.put(i * 37 % 101, "v" + i);
            }
            m.get(0);
            m.remove(37);
        }
        for (Map<Object, Object> m : Arrays.<Map<Object, Object>>asList(new HashMap<>(), new IdentityHashMap<>(), new WeakHashMap<>())) {
            CASES.add(m);
            m.put(null, null);
            m.put(new String("collected, if the key is weak"), 1);
        }
        for (Map<Object, Object> m : Arrays.<Map<Object, Object>>asList(new HashMap<>(), new LinkedHashMap<>(), new ConcurrentHashMap<>())) {
            CASES.add(m);
            for (int i = 0; i < 30; i++) {
                m.put(new Clash(i), i);
            }
        }
        Map<Color, String> colors = new EnumMap<>(Color.class);
        colors.put(Color.BLUE, null);
        colors.put(Color.GREEN, "g");
        Collections.addAll(CASES, colors, Collections.unmodifiableMap(colors), Collections.emptyMap(), Collections.singletonMap(1, 2),
            new TreeMap<>(), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>());
    }

    static void immutables() throws Exception {
        for (int n = 0; n < 5; n++) {
            Object[] elements = Arrays.copyOf(new Object[] {1, new Object(), 3, 4}, n);
            Object[] entries = (Object[]) Array.newInstance(Map.Entry.class, n);
            Arrays.setAll(entries, i -> new AbstractMap.SimpleEntry<>(i, "v" + i));
            CASES.add(List.class.getMethod("of", Object[].class).invoke(null, (Object) elements));
            CASES.add(Set.class.getMethod("of", Object[].class).invoke(null, (Object) elements));
            CASES.add(Map.class.getMethod("ofEntries", Map.Entry[].class).invoke(null, (Object) entries));
        }
    }

    /** Halts a resize half way, behind a bin that is being computed, and moves part of the count into a cell. */
    static void resizing() throws Exception {
        ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
        CASES.add(map);
        startUntil(Thread.State.WAITING, () -> map.computeIfAbsent(5, key -> {
            new Semaphore(0).acquireUninterruptibly();
            return key;
        }));
        startUntil(Thread.State.BLOCKED, () -> {
            for (int key : new int[] {1, 2, 17, 8, 24, 9, 25, 10, 26, 11, 27, 12}) {
                map.put(key, -key);
            }
        });
        sun.misc.Unsafe unsafe = Fixture.unsafe();
        if (unsafe.getObject(map, offset(ConcurrentHashMap.class, "nextTable")) == null) {
            throw new AssertionError("no resize is under way");
        }
        Class<?> cell = Class.forName("java.util.concurrent.ConcurrentHashMap$CounterCell");
        Object[] cells = (Object[]) Array.newInstance(cell, 2);
        cells[1] = unsafe.allocateInstance(cell);
        unsafe.putLong(cells[1], offset(cell, "value"), 5);
        unsafe.getAndAddLong(map, offset(ConcurrentHashMap.class, "baseCount"), -5);
        unsafe.putObject(map, offset(ConcurrentHashMap.class, "counterCells"), cells);
    }

    static void startUntil(Thread.State state, Runnable work) throws InterruptedException {
        Thread thread = Fixture.daemon(work);
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }

    static String show(Object o) {
        List<String> parts = new ArrayList<>();
        if (o instanceof Map) {
            ((Map<?, ?>) o).entrySet().forEach(e -> parts.add(show(e.getKey()) + "=" + show(e.getValue())));
        } else if (o instanceof Collection) {
            ((Collection<?>) o).iterator().forEachRemaining(e -> parts.add(show(e)));
        } else if (o != null && o.getClass().isArray()) {
            for (int i = 0; i < Array.getLength(o); i++) {
                parts.add(show(Array.get(o, i)));
            }
        } else {
            return o instanceof Clash || o != null && o.getClass() == Object.class ? o.getClass().getName() : String.valueOf(o);
        }
        // These iterate from a random start.
        if (o.getClass().getName().matches(".*ImmutableCollections.(Set|Map).*")) {
            Collections.sort(parts);
        }
        return parts.size() + "[" + String.join(",", parts) + "]";
    }
}

class ValuesBase {
    static int inherited = 42;
}
