// jdk: 7

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryManagerMXBean;
import java.util.Arrays;

/** Does nothing. The command "collector" names its memory managers and their pools. */
public class Idle {
    public static void main(String[] args) throws Exception {
        Fixture.say("release", Fixture.release());
        Fixture.serve(new Fixture.Commands() {
            public void run(String[] words) {
                StringBuilder names = new StringBuilder();
                for (MemoryManagerMXBean manager : ManagementFactory.getGarbageCollectorMXBeans()) {
                    names.append(manager.getName()).append(Arrays.toString(manager.getMemoryPoolNames()));
                }
                Fixture.say("collector", names);
            }
        });
    }
}
