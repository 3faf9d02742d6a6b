import java.util.*;
import java.util.concurrent.*;

/** Views and subclasses of the JDK's collections, each with what its own size() and iterator say of it. */
public class Views {
    enum Letter { A, B, C, D }

    /** These can be read from their fields. */
    static final List<Object> READABLE = new ArrayList<>();
    /** It takes Java code to tell the elements of these. */
    static final List<Object> OPAQUE = new ArrayList<>();

    static final List<Integer> FOUR = Arrays.asList(1, 2, 3, 4);
    static final List<Integer> ELSEWHERE = new Delegating();
    static final List<Integer> MIDDLE = new ArrayList<>(FOUR).subList(1, 3);

    static class Delegating extends ArrayList<Integer> {
        final List<Integer> real = new LinkedList<>(FOUR);
        Delegating() { super(5000); }
        @Override public int size() { return real.size(); }
        @Override public Iterator<Integer> iterator() { return real.iterator(); }
    }

    static class BelowDelegating extends Delegating {}

    static class LazyMap extends HashMap<Integer, Integer> {
        @Override public Set<Map.Entry<Integer, Integer>> entrySet() { return Collections.singletonMap(1, 2).entrySet(); }
    }

    static class OtherOrder extends LinkedList<Integer> {
        @Override public ListIterator<Integer> listIterator(int index) { return FOUR.listIterator(index); }
    }

    static class Bounded extends LinkedHashMap<Integer, Integer> {
        @Override protected boolean removeEldestEntry(Map.Entry<Integer, Integer> eldest) { return size() > 3; }
        int size(int unrelated) { return unrelated; }
    }

    public static void main(String[] args) throws Exception {
        lists();
        maps();
        Collections.addAll(READABLE, Collections.nCopies(3, 7), Collections.asLifoQueue(new ArrayDeque<>(FOUR)), new ArrayList<Integer>(FOUR) {},
            new TreeSet<>(FOUR).descendingSet(), new ConcurrentSkipListSet<>(FOUR).descendingSet(), Collections.emptyNavigableSet(),
            Collections.checkedQueue(new LinkedList<>(FOUR), Integer.class), Collections.unmodifiableNavigableSet(new TreeSet<>(FOUR)).descendingSet());
        Collections.addAll(OPAQUE, ELSEWHERE, new BelowDelegating(), new LazyMap(), new OtherOrder(), Collections.unmodifiableList(ELSEWHERE),
            new TreeSet<>(FOUR).subSet(2, 4), new ConcurrentSkipListSet<>(FOUR).headSet(3), Collections.synchronizedMap(new LazyMap()));
        for (Object c : new Object[] {new LinkedHashSet<>(FOUR), new ArrayDeque<>(FOUR), new ConcurrentLinkedDeque<>(FOUR), new LinkedBlockingDeque<>(FOUR)}) {
            addReversed(c);
        }
        for (List<Integer> list : Arrays.<List<Integer>>asList(new ArrayList<>(FOUR), new LinkedList<>(FOUR), new CopyOnWriteArrayList<>(FOUR))) {
            // Every method of this sub-list will throw.
            OPAQUE.add(list.subList(0, 2));
            list.add(0, 0);
        }
        for (int i = 0; i < READABLE.size(); i++) {
            Fixture.say("case " + i, READABLE.get(i).getClass().getName() + " " + show(READABLE.get(i)));
        }
        Fixture.say("readable", READABLE.size());
        Fixture.say("opaque", OPAQUE.size());
        Fixture.serve();
    }

    static void lists() throws Exception {
        List<List<?>> all = new ArrayList<>(Arrays.asList(new ArrayList<>(FOUR), new LinkedList<>(FOUR), new Vector<>(FOUR), FOUR,
            new CopyOnWriteArrayList<>(FOUR), Collections.unmodifiableList(new ArrayList<>(FOUR)), Collections.nCopies(4, 1)));
        if (Fixture.release() >= 11) {
            all.add((List<?>) List.class.getMethod("copyOf", Collection.class).invoke(null, FOUR));
        }
        for (List<?> list : all) {
            Collections.addAll(READABLE, list.subList(1, 4), list.subList(1, 4).subList(1, 2), list.subList(2, 2));
            addReversed(list.subList(0, 3));
            List<?> reversed = (List<?>) addReversed(list);
            if (reversed != null) {
                READABLE.add(reversed.subList(0, 3));
            }
        }
    }

    static void maps() throws Exception {
        List<Map<Integer, Integer>> all = new ArrayList<>(Arrays.asList(new HashMap<>(), new LinkedHashMap<>(), new TreeMap<>(), new Hashtable<>(),
            new IdentityHashMap<>(), new WeakHashMap<>(), new ConcurrentHashMap<>(), new ConcurrentSkipListMap<>(), new Bounded(),
            new TreeMap<Integer, Integer>().descendingMap(), new ConcurrentSkipListMap<Integer, Integer>().descendingMap(),
            Collections.synchronizedMap(new HashMap<>())));
        List<Map<?, ?>> filled = new ArrayList<>(all);
        for (Map<Integer, Integer> map : all) {
            FOUR.forEach(n -> map.put(n, 10 * n));
        }
        Map<Letter, Integer> letters = new EnumMap<>(Letter.class);
        letters.put(Letter.D, 4);
        letters.put(Letter.B, null);
        Properties properties = new Properties();
        properties.putAll(all.get(0));
        Collections.addAll(filled, letters, properties);
        if (Fixture.release() >= 21) {
            filled.add((Map<?, ?>) addReversed(all.get(1)));
            addReversed(all.get(1).keySet());
            addReversed(all.get(1).values());
        }
        for (Map<?, ?> map : filled) {
            Collections.addAll(READABLE, map, map.keySet());
            // The values of a TreeMap's range are an anonymous class of AbstractMap.
            (map.getClass().getName().startsWith("java.util.TreeMap$") ? OPAQUE : READABLE).add(map.values());
            OPAQUE.add(map.entrySet());
        }
        OPAQUE.add(new TreeMap<>(all.get(0)).headMap(3));
    }

    /** Returns null before JDK 21. */
    static Object addReversed(Object c) throws Exception {
        if (Fixture.release() < 21) {
            return null;
        }
        Object reversed = Class.forName(c instanceof Map ? "java.util.SequencedMap" : "java.util.SequencedCollection").getMethod("reversed").invoke(c);
        READABLE.add(reversed);
        return reversed;
    }

    static String show(Object o) {
        StringJoiner parts = new StringJoiner(",", "[", "]");
        for (Object e : o instanceof Map ? ((Map<?, ?>) o).entrySet() : (Collection<?>) o) {
            parts.add(String.valueOf(e));
        }
        return (o instanceof Map ? ((Map<?, ?>) o).size() : ((Collection<?>) o).size()) + parts.toString();
    }
}
