import java.util.concurrent.locks.LockSupport;

/**
 * Holds as many small objects of mixed kinds as its argument says, 30 bytes each on average.
 * The command "tick" starts a thread that measures pauses; "gap" says the longest since the last "gap".
 */
public class Crowd {
    static final class Node { Node next; Object value; int hash; }
    static final class Point { double x, y, z; }
    static final class Pair { Object left, right; }
    static final class Order { long id, time; int quantity; Object customer; }

    static final int CHAIN = 1_000;

    static Node[] chains;
    static volatile long longestGap;

    public static void main(String[] args) throws Exception {
        chains = new Node[Integer.parseInt(args[0]) / 2 / CHAIN];
        int random = 1;
        for (int i = 0; i < chains.length; i++) {
            for (int n = 0; n < CHAIN; n++) {
                random = random * 1103515245 + 12345;
                Node node = new Node();
                node.value = value(random >>> 16);
                node.next = chains[i];
                chains[i] = node;
            }
        }
        Fixture.say("count " + Node.class.getName(), chains.length * CHAIN);
        Fixture.serve(words -> {
            switch (words[0]) {
                case "gc":
                    System.gc();
                    break;
                case "tick":
                    new Thread(Crowd::tick).start();
                    break;
                case "gap":
                    Thread.sleep(20); // the ticker must first wake from the pause
                    Fixture.say("gap_ns", longestGap);
                    longestGap = 0;
                    break;
                default:
                    throw new IllegalArgumentException(words[0]);
            }
        });
    }

    static Object value(int random) {
        switch (random % 6) {
            case 0: return new Point();
            case 1: return new Pair();
            case 2: return new Order();
            case 3: return new byte[random / 6 % 48];
            case 4: return new int[random / 6 % 12];
            default: return new Object[random / 6 % 10];
        }
    }

    static void tick() {
        for (long last = System.nanoTime(); ; ) {
            LockSupport.parkNanos(500_000);
            long now = System.nanoTime();
            if (now - last > longestGap) {
                longestGap = now - last;
            }
            last = now;
        }
    }
}
