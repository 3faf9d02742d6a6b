// jdk: 11

import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.*;

/** Prints the biggest retained size that VisualVM's library finds in a heap dump. */
public class PeerRetained {
    public static void main(String[] args) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(args[0]));
        long biggest = 0;
        for (Object instance : heap.getBiggestObjectsByRetainedSize(20)) {
            biggest = Math.max(biggest, ((Instance) instance).getRetainedSize());
        }
        System.out.println(biggest);
    }
}
