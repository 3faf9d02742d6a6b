import java.lang.ref.*;
import java.util.*;

/** Points at one object in every way that Java can, garbage included. With an argument, a virtual thread points at another. */
public class Pointed {
    static final class Target { @Override protected void finalize() { ONE = this; } }
    static class Base { Object held; }
    static final class Derived extends Base { Object held; }
    static final class Order { final Target target = ONE; }

    static Target ONE;
    static final List<Object> KEPT = new ArrayList<>();
    static final Object IN_VIRTUAL = new Object();
    static Object dropped;

    public static void main(String[] args) throws Exception {
        fill();
        Thread worker = new Thread(() -> sleepWith(ONE), "worker");
        worker.start();
        while (worker.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(1);
        }
        if (args.length > 0) {
            Thread virtual = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, (Runnable) () -> sleepWith(IN_VIRTUAL));
            while (virtual.getState() != Thread.State.TIMED_WAITING) {
                Thread.sleep(1);
            }
        }
        Fixture.serve(words -> dropped = null);
    }

    static void fill() {
        ONE = new Target();
        for (int i = 0; i < 1000; i++) {
            KEPT.add(new Order());
            new Order();
        }
        Derived derived = new Derived();
        ((Base) derived).held = ONE;
        Collections.addAll(KEPT, derived, new Target[] {null, ONE, ONE}, new SoftReference<>(ONE), new WeakReference<>(ONE),
            new PhantomReference<>(ONE, new ReferenceQueue<>()));
        dropped = new Base();
    }

    static void sleepWith(Object mine) {
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException e) {
            System.out.println(mine);
        }
    }
}
