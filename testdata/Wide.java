/** Holds one array of as many references as its argument says. Each thousandth is to an object of its own, and the rest to one that a static field has too. */
public class Wide {
    static final class Own { long a; }
    static final class Twice { long a; }

    static final Object COMMON = new long[1000];
    static Object[] all;

    public static void main(String[] args) throws Exception {
        Object[] array = new Object[Integer.parseInt(args[0])];
        for (int i = 0; i < array.length; i++) {
            array[i] = i % 1000 == 0 ? new Own() : COMMON;
        }
        array[1] = array[array.length - 1] = new Twice();
        all = array;
        Fixture.serve(words -> {});
    }
}
