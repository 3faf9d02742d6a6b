import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds the same heap in every pointer mode. It loads the JDK classes that the file named first lists,
 * and keeps an instance of each class named after it. Tests append classes to this file.
 */
public class Modes {
    static final List<Object> KEPT = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        for (String name : Files.readAllLines(Paths.get(args[0]))) {
            Class.forName(name, false, null);
        }
        for (int i = 1; i < args.length; i++) {
            KEPT.add(Fixture.unsafe().allocateInstance(Class.forName(args[i])));
        }
        Map<Long, String> names = new HashMap<>();
        for (long i = 0; i < 30_000; i++) {
            names.put(i, Long.toString(i * i * i));
        }
        KEPT.add(names);
        for (Class<?> element : new Class<?>[] {boolean.class, short.class, float.class, double.class, Modes.class}) {
            for (int length = 0; length < 600; length++) {
                KEPT.add(Array.newInstance(element, length));
            }
        }
        // How much awaits finalization depends on when collections fell, and so on the mode.
        System.gc();
        if (Fixture.release() == 8) {
            // runFinalization sees only what the reference handler has queued, and that thread may lack a processor.
            Method handlePending = Reference.class.getDeclaredMethod("tryHandlePending", boolean.class);
            handlePending.setAccessible(true);
            while ((Boolean) handlePending.invoke(null, false)) {}
        }
        System.runFinalization();
        Fixture.serve();
    }
}
