import java.util.concurrent.atomic.AtomicLong;

/**
 * Checks its own arithmetic while it takes implicit null checks, which are SIGSEGVs, and spawns threads.
 * The argument is how many Ballast objects to keep. "check" waits for more work and says the errors so far.
 */
public class Arithmetic {
    static final class Cell { long value = 3; }

    static final class Ballast { Ballast next; }

    static final int STEPS = 2000, NULL_EVERY = 50;
    static final AtomicLong rounds = new AtomicLong(), wrong = new AtomicLong();
    static final Cell[] cells = new Cell[NULL_EVERY];
    static Ballast ballast;

    static long valueOf(Cell cell) { return cell.value; }

    static void round() {
        long squares = 0, values = 0, nulls = 0;
        double halves = 0;
        for (int i = 1; i <= STEPS; i++) {
            squares += (long) i * i;
            halves += i / 2.0;
            try {
                values += valueOf(cells[i % NULL_EVERY]);
            } catch (NullPointerException expected) {
                nulls++;
            }
        }
        long n = STEPS;
        if (squares != n * (n + 1) * (2 * n + 1) / 6 || halves != n * (n + 1) / 4.0 || nulls != n / NULL_EVERY || values != 3 * (n - nulls)) {
            wrong.incrementAndGet();
        }
        rounds.incrementAndGet();
    }

    static void spawnForever() {
        try {
            for (;;) {
                Thread thread = new Thread(Arithmetic::round);
                thread.start();
                round();
                thread.join();
                Thread.sleep(1);
            }
        } catch (InterruptedException e) {
            wrong.incrementAndGet();
        }
    }

    /** Blocks the calling thread, uninterruptibly, until the file exists. It creates the two others on the way. */
    static native void blockUntil(String file, String blocked, String woken);

    public static void main(String[] args) throws Exception {
        Thread.setDefaultUncaughtExceptionHandler((thread, e) -> wrong.incrementAndGet());
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Fixture.say("shutdown", wrong)));
        for (int i = 1; i < NULL_EVERY; i++) {
            cells[i] = new Cell();
        }
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            Ballast head = new Ballast();
            head.next = ballast;
            ballast = head;
        }
        Fixture.say("count Arithmetic$Cell", NULL_EVERY - 1);
        Fixture.say("count Arithmetic$Ballast", args[0]);
        String pid = new java.io.File("/proc/self").getCanonicalFile().getName();
        Fixture.say("pid", pid);
        new Thread(Arithmetic::spawnForever).start();
        Fixture.serve(words -> {
            if (words[0].equals("block")) {
                System.load(words[1]);
                new Thread(() -> blockUntil(words[2], words[2] + ".blocked", words[2] + ".woken")).start();
                return;
            }
            for (long enough = rounds.get() + 4; rounds.get() < enough; ) {
                Thread.sleep(1);
            }
            Fixture.say("wrong", wrong);
            Fixture.say("pid", pid);
        });
    }
}
