/** Fills the heap but for a sliver, and goes on allocating, so that one full collection follows another. */
public class Starving {
    static final class Node { Node next; }

    static final int NODES = 100_000, SLIVER = 200;

    static Node head;
    static final Object[] ballast = new Object[1 << 16];

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < NODES; i++) {
            Node node = new Node();
            node.next = head;
            head = node;
        }
        Fixture.say("count Starving$Node", NODES);
        // From here on there may be no room to answer a command.
        Fixture.serve(words -> new Thread(Starving::starve).start());
    }

    static void starve() {
        try {
            Thread.sleep(50); // the main thread must first say that it is ready
        } catch (InterruptedException e) {
            return;
        }
        int held = 0;
        try {
            for (; ; held++) {
                ballast[held] = new byte[1000];
            }
        } catch (OutOfMemoryError full) {
            for (int i = 0; i < SLIVER; i++) {
                ballast[--held] = null;
            }
        }
        // Replacing old objects makes each collection move the rest.
        for (int i = 0; ; i = (i + 7919) % held) {
            try {
                ballast[i] = null;
                ballast[i] = new byte[1000];
            } catch (OutOfMemoryError full) {
                ballast[--held] = null;
            }
        }
    }
}
