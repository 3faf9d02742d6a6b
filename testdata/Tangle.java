import java.util.Random;

/**
 * Holds as many objects as its argument says, in a tree whose shape and order in memory are random.
 * A fifth of them have one to three more referrers, anywhere. Any command collects the heap.
 */
public class Tangle {
    static final class Node { Node a, b, c; long id; }

    static Node top;

    public static void main(String[] args) throws Exception {
        build(Integer.parseInt(args[0]));
        Fixture.say("count " + Node.class.getName(), args[0]);
        Fixture.serve(words -> System.gc());
    }

    static final Random RANDOM = new Random(1);

    static void build(int count) {
        Node[] nodes = new Node[count];
        for (int i = 0; i < count; i++) {
            int other = RANDOM.nextInt(i + 1);
            nodes[i] = nodes[other];
            nodes[other] = new Node();
        }
        top = nodes[0];
        for (int i = 1; i < count; i++) {
            refer(nodes, i, nodes[i]);
        }
        for (Node node : nodes) {
            for (int more = RANDOM.nextInt(5) == 0 ? 1 + RANDOM.nextInt(3) : 0; more > 0; more--) {
                refer(nodes, count, node);
            }
        }
    }

    /** Stores a reference in a free field of one of the first nodes. */
    static void refer(Node[] nodes, int first, Node to) {
        while (true) {
            Node from = nodes[RANDOM.nextInt(first)];
            if (from.a == null) from.a = to;
            else if (from.b == null) from.b = to;
            else if (from.c == null) from.c = to;
            else continue;
            return;
        }
    }
}
