import java.net.URL;
import java.net.URLClassLoader;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntSupplier;

/** Wastes known numbers of objects, grows on command, and holds markup and secrets. */
public class Wasteful {
    static final List<Object> KEPT = new ArrayList<>();
    static final Map<Integer, Session> SESSIONS = new HashMap<>();
    static final List<Object> GROWN = new ArrayList<>(), SHRUNK = new ArrayList<>();
    static Object garbage, plugin;

    static class Session {
        final byte[] buffer = new byte[2000];
        final String user;

        Session(int id) {
            buffer[0] = (byte) id;
            buffer[1] = (byte) (id >> 8);
            user = "user-" + id;
        }
    }

    static class Leak { long a, b; }
    static class Freed { long a; }
    static class Garbage { long a; }
    static class Roomy extends ArrayList<Object> { Roomy() { super(1000); } }
    static class Sparse extends HashMap<Object, Object> { Sparse() { super(4096); } }
    static class Drained extends ConcurrentHashMap<Object, Object> { Drained() { super(700); } }
    static class Ring extends ArrayDeque<Object> { Ring() { super(1023); } }
    static class Full extends ArrayList<Object> {}

    public static class Plugin { public static final byte[] DATA = new byte[300_000]; }

    public static void main(String[] args) throws Exception {
        // The markup comes in pieces, so that no constant is one more copy.
        char[] markup = String.join("", "</script><img src=x onerror=", "window.injected=1><script>window.injected=1</script>SECRET").toCharArray();
        Fixture.say("markup", new String(markup));
        for (int i = 0; i < 3000; i++) KEPT.add(new String(markup));
        String shared = new String(new char[] {'s', 'h', 'a', 'r', 'e', 'd', '!'});
        for (int i = 0; i < 2000; i++) KEPT.add(new String(shared));
        for (int i = 0; i < 1000; i++) KEPT.add(new String(new char[] {'\u4e16', '\u754c', '!'}));
        for (int i = 0; i < 700; i++) KEPT.add(new long[] {424242424242L, -2, 3});
        for (int i = 0; i < 700; i++) KEPT.add(new long[] {1, 2, 3, 4, 5, 6, 7, 8, i});
        for (int i = 0; i < 900; i++) KEPT.add(new Integer(123456789));
        for (int i = 0; i < 800; i++) KEPT.add(new Float(Float.intBitsToFloat(123456789)));
        for (int i = 0; i < 5000; i++) garbage = new Integer(123456789);
        garbage = null;
        for (int i = 0; i < 50; i++) {
            Sparse sparse = new Sparse();
            Drained drained = new Drained();
            Ring ring = new Ring();
            Full full = new Full();
            for (int j = 0; j < 10; j++) sparse.put(j, j);
            drained.put(1, 1);
            drained.clear();
            for (int j = 0; j < 7; j++) ring.addFirst(j);
            for (int j = 0; j <= 10 + i; j++) full.add(j);
            Collections.addAll(KEPT, new Roomy(), sparse, drained, ring, full);
        }
        for (int i = 0; i < 600; i++) KEPT.add(new TreeSet<Object>());
        for (int i = 0; i < 3000; i++) SESSIONS.put(i, new Session(i));
        for (int i = 0; i < 4000; i++) SHRUNK.add(new Freed());
        Fixture.say("reference", Fixture.unsafe().arrayIndexScale(Object[].class));
        Fixture.say("array base", Fixture.unsafe().arrayBaseOffset(byte[].class));

        Thread holder = new Thread(() -> {
            byte[][] held = {new byte[400_000]};
            while (held[0].length > 0) LockSupport.park();
        }, "\"" + new String(markup) + " thread");
        holder.setDaemon(true);
        holder.start();
        while (holder.getState() != Thread.State.WAITING) Thread.sleep(1);
        if (Fixture.release() >= 9) {
            URL[] path = {Wasteful.class.getProtectionDomain().getCodeSource().getLocation()};
            ClassLoader loader = URLClassLoader.class.getConstructor(String.class, URL[].class, ClassLoader.class).newInstance("SECRET loader", path, null);
            plugin = Class.forName(Plugin.class.getName(), true, loader);
            Class.forName(Plugin.class.getName());
        }

        Fixture.serve(words -> {
            int n = Integer.parseInt(words[1]);
            for (int i = 0; i < n; i++) {
                int captured = i;
                switch (words[0]) {
                    case "grow": GROWN.add(new Leak()); garbage = new Garbage(); SHRUNK.clear(); break;
                    case "lambdas": GROWN.add((IntSupplier) () -> captured); break;
                    case "pairs": GROWN.add(new Long(1_000_000_000L + i / 2)); break;
                }
            }
            garbage = null;
        });
    }
}
