import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Proxy;
import java.util.*;
import java.util.concurrent.Semaphore;

/** Holds a hierarchy of types, leaked loaders, wrappers of two kinds, and garbage behind a finalizer that is stuck. */
public class Kin {
    interface Shape {}
    interface Round extends Shape {}
    abstract static class Polygon implements Shape {}
    static class Rectangle extends Polygon {}
    static class Square extends Rectangle {}
    static class Circle implements Round {}

    static class Plug extends ClassLoader {}

    static final Semaphore STUCK = new Semaphore(0);

    static class Stuck {
        @Override protected void finalize() {
            STUCK.release();
            new Semaphore(0).acquireUninterruptibly();
        }
    }

    static class Closing {
        final long[] data = new long[1000];
        @Override protected void finalize() { data[0]++; }
    }

    static class Queued extends Closing {}
    static class Late extends Closing {}
    static class Cached extends Closing {}

    static class Item { final long[] data = new long[20_000]; }

    static class Foreign extends AbstractList<Object> implements RandomAccess {
        final long[] ballast = new long[90_000];
        @Override public Object get(int i) { throw new IndexOutOfBoundsException(); }
        @Override public int size() { return 0; }
    }

    /** The wrappers are of one class, and only the middle one holds a collection of the JDK. */
    static final Object[] WRAPPERS = {Collections.unmodifiableList(new Foreign()), null, Collections.unmodifiableList(new Foreign())};

    static final List<Object> SHAPES = new ArrayList<Object>() {}, LEAK = new ArrayList<>();
    static final Plug[] HARMLESS = {new Plug(), new Plug(), new Plug()};
    static SoftReference<Cached> cached;
    static WeakReference<long[]> weak;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 30; i++) SHAPES.add(new Rectangle());
        for (int i = 0; i < 20; i++) SHAPES.add(new Square());
        for (int i = 0; i < 10; i++) SHAPES.add(new Circle());
        for (int i = 0; i < 50; i++) LEAK.add(Proxy.newProxyInstance(new Plug(), new Class<?>[] {Runnable.class}, (proxy, method, arguments) -> null));
        WRAPPERS[1] = Collections.unmodifiableList(new ArrayList<>(Arrays.asList(new Item(), new Item())));
        new Stuck();
        System.gc();
        STUCK.acquire();
        for (int i = 0; i < 200; i++) new Queued();
        System.gc();
        for (int i = 0; i < 100; i++) new Late();
        cached = new SoftReference<>(new Cached());
        weak = new WeakReference<>(new long[300_000]);
        Fixture.say("array", Fixture.unsafe().arrayBaseOffset(long[].class) + 8 * 1000);
        Fixture.serve();
    }
}
