import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.util.*;
import java.util.concurrent.*;

/** Each command plants a leak of its kind, or with "healthy" what only looks like one. */
public class Leaks {
    static final int N = 20_000;

    static class Item {
        final byte[] data = new byte[1000];
        Item next;
    }

    static class Registry {
        final Map<Integer, Item> items = new LinkedHashMap<>();
    }

    static class Plug extends ClassLoader {}

    static class Stuck {
        @Override
        protected void finalize() throws InterruptedException {
            PLANTED.release();
            never();
        }
    }

    static class Connection {
        final byte[] buffer = new byte[1000];

        @Override
        protected void finalize() {
            buffer[0]++;
        }
    }

    static final Semaphore PLANTED = new Semaphore(0);
    static final Registry REGISTRY = new Registry();
    static final ThreadLocal<List<Item>> CONTEXT = ThreadLocal.withInitial(ArrayList::new);
    static final List<Object> LISTENERS = new ArrayList<>();
    static final List<Item> SLOW = new ArrayList<>();
    static final List<ExecutorService> POOLS = new ArrayList<>();
    static final Plug[] HARMLESS = {new Plug(), new Plug(), new Plug()};
    static Item chain;
    static Map<Integer, Item> lru;
    static long[] table;

    public static void main(String[] args) throws Exception {
        Fixture.serve(words -> plant(words[0]));
    }

    static void plant(String kind) throws Exception {
        switch (kind) {
        case "healthy":
            table = new long[N * 125];
            lru = new LinkedHashMap<Integer, Item>(16, 0.75f, true) {
                @Override
                protected boolean removeEldestEntry(Map.Entry<Integer, Item> eldest) {
                    return size() > N;
                }
            };
            for (int i = 0; i < 2 * N; i++) lru.put(i, new Item());
            break;
        case "slow":
            for (int i = 0; i < 500; i++) SLOW.add(new Item());
            break;
        case "collection":
            for (int i = 0; i < N; i++) REGISTRY.items.put(i, new Item());
            break;
        case "instances":
            for (int i = 0; i < N; i++) {
                Item item = new Item();
                item.next = chain;
                chain = item;
            }
            break;
        case "thread_local":
            ExecutorService pool = Executors.newFixedThreadPool(40);
            POOLS.add(pool);
            for (int i = 0; i < 40; i++) pool.submit(() -> fill(CONTEXT.get(), N / 40)).get();
            break;
        case "loader":
            for (int i = 0; i < 50; i++) LISTENERS.add(Proxy.newProxyInstance(new Plug(), new Class<?>[] {Runnable.class}, (p, m, a) -> null));
            break;
        case "frame":
            Fixture.daemon(Leaks::export);
            PLANTED.acquire();
            break;
        case "threads":
            for (int i = 0; i < 100; i++) {
                POOLS.add(Executors.newFixedThreadPool(1));
                POOLS.get(POOLS.size() - 1).submit(() -> {}).get();
            }
            break;
        case "finalizers":
            new Stuck();
            System.gc();
            PLANTED.acquire();
            for (int i = 0; i < N; i++) new Connection();
            System.gc();
            while (ManagementFactory.getMemoryMXBean().getObjectPendingFinalizationCount() < N) Thread.sleep(5);
            break;
        default:
            throw new IllegalArgumentException(kind);
        }
    }

    static void fill(List<Item> list, int n) {
        for (int i = 0; i < n; i++) list.add(new Item());
    }

    static void export() {
        List<Item> rows = new ArrayList<>();
        fill(rows, N);
        PLANTED.release();
        never();
        rows.clear();
    }

    static void never() {
        new Semaphore(0).acquireUninterruptibly();
    }
}
