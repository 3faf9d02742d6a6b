import java.util.*;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

/** What a report must lay out well: holders with names that are nearly alike, a deep tree, a queue of threads at a lock, and a deadlock. */
public class Reported {
    static final Object GATE = new byte[0], LEFT = new Object(), RIGHT = new Object();
    static Object tree;

    /** Each level has ballast of its own, so that none can be passed over. */
    static class Even { Object next; byte[] ballast; }
    static class Odd { Object next; byte[] ballast; }

    static final Map<String, Tenant> TENANTS = new HashMap<>();

    static class Tenant { final List<Order> orders = new ArrayList<>(); }
    static class Order { final byte[] receipt = new byte[4000]; }

    /** With an argument it also has a leak, behind a key that is secret. */
    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            TENANTS.put("secret-tenant", new Tenant());
            for (int i = 0; i < 4000; i++) TENANTS.get("secret-tenant").orders.add(new Order());
        }
        for (int level = 0, size = 20_000; level < 15; level++, size += size / 3) {
            if (level % 2 == 0) {
                Even even = new Even();
                even.next = tree;
                even.ballast = new byte[size];
                tree = even;
            } else {
                Odd odd = new Odd();
                odd.next = tree;
                odd.ballast = new byte[size];
                tree = odd;
            }
        }
        for (int i = 0; i < 8; i++) {
            await(Thread.State.WAITING, start("importer-of-the-nightly-catalogue-" + i, Reported::holdABufferUntilTheCatalogueHasArrived));
        }
        await(Thread.State.WAITING, start("keeper", () -> {
            synchronized (GATE) {
                while (true) LockSupport.park();
            }
        }));
        for (int i = 0; i < 5; i++) await(Thread.State.BLOCKED, start("visitor-" + i, Reported::visit));
        CountDownLatch both = new CountDownLatch(2);
        Thread east = start("east", () -> cross(LEFT, RIGHT, both)), west = start("west", () -> cross(RIGHT, LEFT, both));
        await(Thread.State.BLOCKED, east);
        await(Thread.State.BLOCKED, west);
        Fixture.serve();
    }

    static void holdABufferUntilTheCatalogueHasArrived() {
        byte[] buffer = new byte[300_000];
        while (buffer[0] == 0) LockSupport.park();
    }

    static void visit() {
        synchronized (GATE) {
            tree = null;
        }
    }

    static void cross(Object first, Object second, CountDownLatch both) {
        synchronized (first) {
            both.countDown();
            while (both.getCount() > 0) Thread.yield();
            synchronized (second) {
                tree = null;
            }
        }
    }

    static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void await(Thread.State state, Thread thread) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
    }
}
