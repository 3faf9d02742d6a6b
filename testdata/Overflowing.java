// jdk: 7

import java.util.ArrayList;
import java.util.List;

/** Runs out of memory in a thread of its own when it is told to, and lives on. */
public class Overflowing {
    static final class Entry { final long[] data = new long[1000]; }

    static final int ENTRIES = 500;
    static final List<Entry> CACHE = new ArrayList<>();
    static long[] tooLarge;

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < ENTRIES; i++) {
            CACHE.add(new Entry());
        }
        Fixture.say("entries", ENTRIES);
        Fixture.serve(new Fixture.Commands() {
            @Override public void run(String[] words) throws Exception {
                Thread thread = new Thread(words[0]) {
                    @Override public void run() { overflow(); }
                };
                thread.start();
                thread.join();
            }
        });
    }

    static void overflow() {
        Entry onStack = new Entry();
        try {
            tooLarge = new long[1 << 28];
        } catch (OutOfMemoryError expected) {
            CACHE.add(onStack);
        }
    }
}
