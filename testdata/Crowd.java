/**
 * Holds as many small objects of mixed kinds as its argument says, 30 bytes each on average.
 * Any command collects the heap, and "sessions N" first makes N of the objects sessions.
 */
public class Crowd {
    static final class Node { Node next; Object value; int hash; }
    static final class Point { double x, y, z; }
    static final class Pair { Object left, right; }
    static final class Order { long id, time; int quantity; Object customer; }
    static final class Session { String user; long created; }

    static final int CHAIN = 1_000;

    static Node[] chains;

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
            if (words[0].equals("sessions")) addSessions(Integer.parseInt(words[1]));
            System.gc();
        });
    }

    /** Puts sessions of 1,000 users in place of as many values. */
    static void addSessions(int count) {
        Node node = null;
        for (int i = 0; i < count; i++) {
            node = i % CHAIN == 0 ? chains[i / CHAIN] : node.next;
            Session session = new Session();
            session.user = ("user-" + i * 7919L % 1000).intern();
            session.created = i;
            node.value = session;
        }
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
}
