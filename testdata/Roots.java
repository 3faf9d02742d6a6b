import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/**
 * Holds objects by each kind of root and drops others, and says as "count CLASS" how many of each
 * a full collection would keep. Its argument, if any, is the library built from roots.c.
 */
public class Roots {
    static final class ByStatic { Object next; }
    static final class ByInterpretedFrame { Object next; }
    static final class ByCompiledFrame { Object next; }
    static final class ByThreadLocal {}
    static final class BySoftReference {}
    static final class ByJniGlobal {}
    static final class ByJniLocal {}
    static final class ByOuterJniLocal {}
    static final class Dropped { Object next; }
    static final class ByWeakReference {}
    static final class ByPhantomReference {}
    static final class ByJniWeak {}
    public static final class OfLiveLoader { static final Object[] HELD = {new OfLiveLoader(), new OfLiveLoader()}; }
    public static final class OfDeadLoader { static final Object[] HELD = {new OfDeadLoader(), new OfDeadLoader()}; }

    static final int CHAIN = 100_000, FEW = 100;

    static ByStatic chain;
    static Object liveLoader;
    static final List<Object> references = new ArrayList<>();
    // A queue of its own would become garbage whenever the JDK's thread got round to enqueuing a reference.
    static final ReferenceQueue<Object> queue = new ReferenceQueue<>();
    static final ThreadLocal<Object> local = new ThreadLocal<>();
    static final CountDownLatch waiting = new CountDownLatch(2), waitingInNative = new CountDownLatch(1);
    static volatile Object sink;
    static volatile boolean warm;

    static native void keepGlobal(Class<?> strong, Class<?> weak, int n);

    /** Makes n local references to each class, with a PushLocalFrame between them, and calls waitForever. */
    static native void keepLocal(Class<?> outer, Class<?> inner, int n);

    public static void main(String[] args) throws Exception {
        boolean jni = args.length > 0;
        if (jni) {
            System.load(args[0]);
            Fixture.daemon(() -> keepLocal(ByOuterJniLocal.class, ByJniLocal.class, FEW));
            waitingInNative.await();
        }
        for (int i = 0; i < CHAIN; i++) {
            ByStatic link = new ByStatic();
            link.next = chain;
            chain = link;
        }
        Fixture.daemon(Roots::holdInterpreted);
        Fixture.daemon(() -> {
            for (int i = 0; i < 50_000; i++) {
                holdCompiled();
            }
            warm = true;
            holdCompiled();
        });
        waiting.await();
        local.set(new ByThreadLocal());
        System.gc(); // so that what is kept has moved, and the start-up's garbage is gone

        // A thread that ends leaves no stale words on a stack.
        Thread dropper = Fixture.daemon(() -> drop(jni));
        dropper.join();

        count(ByStatic.class, CHAIN);
        count(ByInterpretedFrame.class, 2);
        count(ByCompiledFrame.class, 2);
        count(ByThreadLocal.class, 1);
        count(BySoftReference.class, FEW);
        count(OfLiveLoader.class, 2);
        for (Class<?> held : new Class<?>[] {ByJniGlobal.class, ByJniLocal.class, ByOuterJniLocal.class}) {
            count(held, jni ? FEW : 0);
        }
        for (Class<?> gone : new Class<?>[] {Dropped.class, ByWeakReference.class, ByPhantomReference.class, ByJniWeak.class, OfDeadLoader.class}) {
            count(gone, 0);
        }
        Fixture.serve(words -> System.gc());
    }

    static void drop(boolean jni) {
        Dropped dropped = null;
        for (int i = 0; i < CHAIN / 10; i++) {
            Dropped link = new Dropped();
            link.next = dropped;
            sink = dropped = link;
        }
        sink = null;
        for (int i = 0; i < FEW; i++) {
            references.add(new SoftReference<>(new BySoftReference()));
            references.add(new WeakReference<>(new ByWeakReference()));
            references.add(new PhantomReference<>(new ByPhantomReference(), queue));
        }
        if (jni) {
            keepGlobal(ByJniGlobal.class, ByJniWeak.class, FEW);
        }
        liveLoader = load("Roots$OfLiveLoader");
        load("Roots$OfDeadLoader");
    }

    static void holdInterpreted() {
        ByInterpretedFrame held = new ByInterpretedFrame();
        held.next = new ByInterpretedFrame();
        waiting.countDown();
        while (sink != held) {
            LockSupport.park();
        }
    }

    static void holdCompiled() {
        ByCompiledFrame held = new ByCompiledFrame();
        held.next = new ByCompiledFrame();
        if (warm) {
            waiting.countDown();
        }
        while (warm && sink != held) {
            LockSupport.park();
        }
    }

    static void waitForever() {
        waitingInNative.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    static void count(Class<?> type, int n) {
        Fixture.say("count " + type.getName(), n);
    }

    /** Defines and initializes the class in a new loader, and returns only the loader. */
    static ClassLoader load(String name) {
        try (InputStream in = Roots.class.getResourceAsStream(name + ".class")) {
            ByteArrayOutputStream file = new ByteArrayOutputStream();
            for (int b; (b = in.read()) >= 0; ) {
                file.write(b);
            }
            ClassLoader loader = new ClassLoader(null) {
                @Override
                protected Class<?> findClass(String wanted) {
                    return defineClass(wanted, file.toByteArray(), 0, file.size());
                }
            };
            Class.forName(name, true, loader);
            return loader;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
