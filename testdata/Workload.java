import java.lang.reflect.Field;
import java.nio.channels.Pipe;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Allocates, calls and opens pipes in known amounts: on command, or as its arguments say. */
public class Workload {
    static final class Small { int a; }
    static final class Wide { long a, b, c, d, e, f; }
    static final class Cell {}

    static final class Calls {
        static int recurse(int depth) { return depth == 0 ? 0 : 1 + recurse(depth - 1); }
        static void thrower() { throw new IllegalStateException(); }
        static void catcher() {
            try { thrower(); } catch (IllegalStateException expected) { }
        }
        static void nap() throws InterruptedException { Thread.sleep(20); }
    }

    /** Keeps objects from escape analysis. */
    static Object sink;

    static long small, wide, arrays, arrayBytes;

    static long aligned(long size) { return (size + 7) & -8; }

    /** The order is random, since a strict rhythm could fall in with the size of the allocation buffers. */
    static void allocate(int objects, int arrayBase, int referenceSize) {
        small = wide = arrays = arrayBytes = 0;
        for (int i = 0, random = 1; i < objects; i++) {
            random ^= random << 13;
            random ^= random >>> 17;
            random ^= random << 5;
            int choice = (random >>> 8) % 6, length = random & 31;
            if (choice == 0) {
                sink = new Wide();
                wide++;
            } else if (choice == 1) {
                sink = new Cell[length];
                arrays++;
                arrayBytes += aligned(arrayBase + length * referenceSize);
            } else {
                sink = new Small();
                small++;
            }
        }
    }

    static void sayAllocated(Class<?> type, long count) throws Exception {
        long end = 0;
        for (Field f : type.getDeclaredFields()) {
            end = Math.max(end, Fixture.unsafe().objectFieldOffset(f) + (f.getType() == int.class ? 4 : 8));
        }
        Fixture.say(type.getName() + " count", count);
        Fixture.say(type.getName() + " bytes", type.isArray() ? arrayBytes : count * aligned(end));
    }

    static void leakPipe() throws Exception {
        Pipe pipe = Pipe.open();
        pipe.source().close();
        pipe.sink().close();
    }

    static void run(String[] words) throws Exception {
        int n = Integer.parseInt(words[1]);
        long start = System.nanoTime();
        switch (words[0]) {
            case "allocate":
                allocate(n, Fixture.unsafe().arrayBaseOffset(Cell[].class), Fixture.unsafe().arrayIndexScale(Cell[].class));
                sayAllocated(Small.class, small);
                sayAllocated(Wide.class, wide);
                sayAllocated(Cell[].class, arrays);
                break;
            case "calls":
                for (int i = 0; i < n; i++) {
                    Calls.recurse(9);
                    Calls.catcher();
                }
                Calls.nap();
                break;
            case "recurse":
                for (int i = 0; i < n; i++) Calls.recurse(9);
                break;
            case "pipes":
                for (int i = 0; i < n; i++) leakPipe();
                break;
            case "status":
                for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) System.out.println(line);
                break;
            case "echo":
                System.out.println("read " + (char) System.in.read());
                break;
            case "sleep":
                Thread.sleep(n);
                break;
            case "exit":
                System.exit(n);
        }
        Fixture.say("ns", System.nanoTime() - start);
    }

    public static void main(String[] args) throws Exception {
        for (String arg : args) run(arg.split("="));
        Fixture.serve(new Fixture.Commands() {
            public void run(String[] words) throws Exception { Workload.run(words); }
        });
    }
}
