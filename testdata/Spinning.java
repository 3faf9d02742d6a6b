/** With no argument, runs a known graph of calls without end. With one, runs a loop that has no safepoint check, beside one that has. */
public class Spinning {
    interface Step { int step(int n); }
    static final class Copy implements Step { @Override public int step(int n) { return copy(n); } }
    static final class Clock implements Step { @Override public int step(int n) { return (int) System.nanoTime(); } }
    static final class Deep implements Step { @Override public int step(int n) { return recurse(n & 7); } }

    static final Step[] STEPS = {new Copy(), new Clock(), new Deep()};
    static final int[] FROM = new int[200], TO = new int[200];
    static volatile long sink;

    static int copy(int n) { System.arraycopy(FROM, 0, TO, 0, n & 127); return leaf(n); }
    static int leaf(int n) { return n * 31 + 7; }
    static int recurse(int n) { return n == 0 ? interpreted(n) : recurse(n - 1) + 1; }
    static synchronized int interpreted(int n) { return leaf(n) + 1; }
    static int dispatch(int n) { return STEPS[(n & 0xFFFF) % 3].step(n); }

    static void loop() {
        for (int n = 0; ; n++) {
            sink = dispatch(n);
        }
    }

    static long stuck(int rounds, long divisor) {
        long x = Long.MAX_VALUE;
        for (int i = 0; i < rounds; i++) {
            x = ~(~(~(~(~(~(~(~(x / divisor) / divisor) / divisor) / divisor) / divisor) / divisor) / divisor) / divisor) ^ Long.MAX_VALUE;
        }
        return x;
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            for (int i = 0; i < 20_000; i++) {
                sink = stuck(10, 3);
            }
            new Thread(() -> { for (;;) sink++; }, "bystander").start();
            System.out.println("STUCK");
            sink = stuck(Integer.MAX_VALUE - 1000, 3);
            return;
        }
        sink = dispatch(0) + dispatch(1) + dispatch(2); // links every call
        Thread t = new Thread("spinner") {
            @Override public void run() { loop(); }
        };
        sink = 0;
        t.start();
        while (sink == 0) {
            Thread.sleep(1);
        }
        Fixture.serve();
    }
}
