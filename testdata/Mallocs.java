/** Calls malloc through mallocs.c, whose library is the first argument. With "pieces" next, brk fails from the start. */
public class Mallocs {
    static native long leak(int size);

    static native void free(long hidden);

    static native long aligned(int size);

    static native long grow(long hidden, int size);

    static native void map(int size);

    static native void keep(int size);

    static native boolean blockBreak();

    static native long used();

    static native long unused();

    static native void trim();

    static native void churn();

    public static void main(String[] args) throws Exception {
        System.load(args[0]);
        if (args.length > 1 && !blockBreak()) {
            throw new IllegalStateException("the page after the break is taken");
        }
        for (int i = 0; i < 4000; i++) {
            leak(3000);
            keep(1000);
        }
        Fixture.say("large", ~grow(leak(34 << 20), 40 << 20));
        Fixture.say("aligned", ~aligned(33 << 20));
        // These fill more than one heap, and leave holes in it.
        long[] holes = new long[1200];
        for (int i = 0; i < holes.length; i++) {
            holes[i] = leak(60_000);
        }
        for (int i = 0; i < holes.length; i += 2) {
            free(holes[i]);
        }
        Fixture.say("held", ~holes[1]);
        Fixture.say("freed", ~holes[holes.length / 2]);
        long cached = leak(1000);
        free(cached);
        Fixture.say("cached", ~cached);
        Fixture.serve(words -> {
            if (words[0].equals("trim")) {
                trim();
            } else if (words[0].equals("map")) {
                map(Integer.parseInt(words[1]));
            } else if (words[0].equals("leak")) {
                for (int i = Integer.parseInt(words[1]); i > 0; i--) {
                    leak(Integer.parseInt(words[2]));
                }
            } else if (words[0].equals("churn")) {
                Fixture.daemon(Mallocs::churn);
            }
            Fixture.say("used", used());
            Fixture.say("free", unused());
        });
    }
}
