import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads that spend 70% of their time in one method and 30% in another, beside one that blocks in
 * native code and some that park. The arguments are the numbers of busy and of parked threads.
 * With a third it crashes.
 */
public class Split {
    static volatile long sink = 1, laps;

    // A counted loop has no safepoint in it, so a biased profiler would never see this method.
    static long spin(long x, int steps) {
        for (int i = 0; i < steps; i++) {
            x ^= x << 13;
            x ^= x >>> 7;
            x ^= x << 17;
        }
        return x;
    }

    static void seventy() {
        for (int i = 0; i < 7; i++) sink = spin(sink, 20_000);
    }

    static void thirty() {
        for (int i = 0; i < 3; i++) sink = spin(sink, 20_000);
    }

    static void work() {
        for (; ; laps++) {
            seventy();
            thirty();
        }
    }

    static void rest() {
        while (true) LockSupport.park();
    }

    static void listen() {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            server.accept();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }

    static void store(sun.misc.Unsafe unsafe, long address) {
        unsafe.putLong(address, 1L);
    }

    static void crash() throws Exception {
        sun.misc.Unsafe unsafe = Fixture.unsafe();
        long good = unsafe.allocateMemory(8);
        for (int i = 0; i < 5000; i++) store(unsafe, good);
        store(unsafe, 0x1238L);
    }

    static Thread start(String name, String method, Runnable task) throws Exception {
        Thread thread = new Thread(task, name);
        thread.start();
        while (!java.util.Arrays.toString(thread.getStackTrace()).contains(method)) Thread.sleep(5);
        return thread;
    }

    public static void main(String[] args) throws Exception {
        start("listener", "ccept", Split::listen);
        for (int i = 0; i < Integer.parseInt(args[1]); i++) {
            Thread parked = start("parked-" + i, ".park", Split::rest);
            while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        }
        for (int i = 0; i < Integer.parseInt(args[0]); i++) new Thread(Split::work, "busy-" + i).start();
        if (args.length > 2) crash();
        Fixture.serve(advance -> {
            for (long before = laps; laps < before + 200; ) Thread.sleep(5);
        });
    }
}
