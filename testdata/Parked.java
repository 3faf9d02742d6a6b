// jdk: 21

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Parks virtual threads at many depths, each in a stack chunk of its own size. */
public class Parked {
    static final List<Thread> THREADS = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 50; i++) {
            int depth = i;
            Thread thread = Thread.startVirtualThread(() -> descend(depth));
            THREADS.add(thread);
            while (thread.getState() != Thread.State.WAITING) {
                Thread.sleep(1);
            }
        }
        Fixture.serve();
    }

    static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        }
        while (true) {
            LockSupport.park();
        }
    }
}
