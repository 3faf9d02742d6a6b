import java.io.DataInputStream;
import java.io.InputStream;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.*;
import java.util.concurrent.CountDownLatch;

/** Holds structures of known shape, each in its own way. With an argument it holds only a list of that many nodes, which any command drops. */
public class Holders {
    static final class Session { final Payload payload = new Payload(); final Shared shared = SHARED; }
    static final class Payload { long a, b, c, d, e, f; }
    static final class Shared { long a; }
    static final class Link { Link next; }
    static final class OnStack { final long[] data = new long[50_000]; }
    static final class Local { final long[] data = new long[40_000]; }
    static final class Softly { final long[] data = new long[200_000]; }
    static final class Weakly { final long[] data = new long[200_000]; }
    static final class Doomed { final long[] data = new long[10_000]; @Override protected void finalize() { data[0]++; } }
    static class Base { Object hidden = new long[30_000]; }
    static final class Derived extends Base { Object hidden = new long[20_000]; }
    /** Is loaded only by a Leaky. */
    public static final class Plugin { static final long[] DATA = new long[70_000]; }

    static final class Leaky extends ClassLoader {
        Object plugin() throws Exception {
            try (InputStream in = Holders.class.getResourceAsStream("Holders$Plugin.class")) {
                byte[] code = new byte[in.available()];
                new DataInputStream(in).readFully(code);
                return defineClass("Holders$Plugin", code, 0, code.length).getConstructor().newInstance();
            }
        }
    }

    static final int COUNT = 20_000;
    static final Shared SHARED = new Shared();
    static final Map<Object, Session> SESSIONS = new HashMap<>(1 << 16);
    static final Derived DERIVED = new Derived();
    static final ThreadLocal<Local> LOCAL = new ThreadLocal<>();
    static long[] first, second;
    static Object leak, list;
    static SoftReference<Softly> soft;
    static WeakReference<Weakly> weak;
    static WeakReference<Session> watcher;
    static WeakReference<Link> end;

    static final class Key {
        final int id;
        Key(int id) { this.id = id; }
        // Pairs of keys collide, so that half of the nodes are reached through another.
        @Override public int hashCode() { return id / 2; }
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            chain(Integer.parseInt(args[0]));
        } else {
            fill();
        }
        Fixture.serve(words -> list = null);
    }

    static void chain(int length) throws Exception {
        Link head = new Link();
        end = new WeakReference<>(head);
        for (int i = 1; i < length; i++) {
            Link link = new Link();
            link.next = head;
            head = link;
        }
        list = head;
        Fixture.say("size", size(Fixture.unsafe(), Link.class));
    }

    static void fill() throws Exception {
        for (int i = 0; i < COUNT; i++) {
            SESSIONS.put(new Key(i), new Session());
        }
        watcher = new WeakReference<>(SESSIONS.values().iterator().next());
        first = second = new long[60_000];
        leak = new Leaky().plugin();
        CountDownLatch holding = new CountDownLatch(1);
        Thread worker = new Thread(() -> work(holding), "worker");
        worker.start();
        while (holding.getCount() > 0 || worker.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(1);
        }
        sun.misc.Unsafe unsafe = Fixture.unsafe();
        Fixture.say("long base", unsafe.arrayBaseOffset(long[].class));
        Fixture.say("table", unsafe.arrayBaseOffset(Object[].class) + (unsafe.arrayIndexScale(Object[].class) << 16));
        for (Class<?> c : new Class<?>[] {HashMap.class, Class.forName("java.util.HashMap$Node"), Key.class, Session.class, Payload.class, Shared.class, OnStack.class}) {
            Fixture.say("size " + c.getName(), size(unsafe, c));
        }
        new Doomed();
        soft = new SoftReference<>(new Softly());
        weak = new WeakReference<>(new Weakly());
    }

    /** Every last field here ends within the 8 bytes in which it starts. */
    static long size(sun.misc.Unsafe unsafe, Class<?> c) {
        long last = 0;
        for (; c != null; c = c.getSuperclass()) {
            for (java.lang.reflect.Field f : c.getDeclaredFields()) {
                if (!java.lang.reflect.Modifier.isStatic(f.getModifiers())) {
                    last = Math.max(last, unsafe.objectFieldOffset(f));
                }
            }
        }
        return last / 8 * 8 + 8;
    }

    static void work(CountDownLatch holding) {
        OnStack mine = new OnStack();
        // A thread in the middle of a map takes no part of it.
        Iterator<Session> passing = SESSIONS.values().iterator();
        LOCAL.set(new Local());
        holding.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            System.out.println(mine + " " + passing);
        }
    }
}
