import java.util.LinkedList;

/** Fills the heap all but to the brim, so that a thread which makes a little garbage keeps the collector busy. */
public class Thrash {
    static final LinkedList<Object> cache = new LinkedList<>();
    static volatile Object sink;
    static volatile boolean full;

    static void innocent() {
        while (true) {
            try {
                if (full) sink = new byte[2000];
                else Thread.sleep(10);
            } catch (OutOfMemoryError | InterruptedException e) {
                // A concurrent collector may give up on one allocation.
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Fixture.daemon(Thrash::innocent);
        Fixture.serve(words -> {
            if (words[0].equals("fill")) {
                // The room that is given back must be whole regions.
                sink = new byte[3 << 20];
                for (int i = 0; i < 300_000; i++) cache.add(new int[2]);
                try {
                    // Small objects would need hundreds of collections to reach the brim.
                    while (true) cache.add(new byte[30_000]);
                } catch (OutOfMemoryError e) {
                    sink = null;
                }
            } else {
                full = true;
            }
        });
    }
}
