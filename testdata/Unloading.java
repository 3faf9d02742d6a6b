import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.List;

/**
 * Leaves dead objects of unloaded classes among live ones, and says the live ones as "count CLASS".
 * Run it with -XX:MaxTenuringThreshold=0, so that the first collection makes them all old.
 */
public class Unloading {
    static final class Kept { int a; }
    public static final class Doomed { long a, b, c; }
    public static final class Successor { int a, b, c; }

    // So few die that G1 does not find their regions worth compacting, even in a full collection.
    static final int OBJECTS = 400_000, ONE_DOOMED_IN = 100, LOADERS = 20;

    static final Object[] objects = new Object[OBJECTS];
    static final List<Object> successors = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        fill();
        System.gc();
        for (int i = 0; i < OBJECTS; i += ONE_DOOMED_IN) {
            objects[i] = null;
        }
        long before = unloaded();
        for (int i = 0; i < 5 && unloaded() - before < LOADERS; i++) {
            System.gc();
        }
        if (unloaded() - before < LOADERS) {
            throw new IllegalStateException("the JVM did not unload the classes");
        }

        // New classes take the freed metaspace, so a dead object's class pointer may name one of another size.
        for (Constructor<?> successor : define("Unloading$Successor")) {
            successors.add(successor.newInstance());
        }
        Fixture.say("count Unloading$Kept", OBJECTS - OBJECTS / ONE_DOOMED_IN);
        Fixture.say("count Unloading$Doomed", 0);
        Fixture.say("count Unloading$Successor", LOADERS);
        Fixture.serve();
    }

    static void fill() throws Exception {
        List<Constructor<?>> doomed = define("Unloading$Doomed");
        for (int i = 0; i < OBJECTS; i++) {
            objects[i] = i % ONE_DOOMED_IN == 0 ? doomed.get(i / ONE_DOOMED_IN % LOADERS).newInstance() : new Kept();
        }
    }

    static long unloaded() {
        return ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
    }

    /** Defines the class once in each of several new loaders. */
    static List<Constructor<?>> define(String name) throws Exception {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (InputStream in = Unloading.class.getResourceAsStream(name + ".class")) {
            for (int b; (b = in.read()) >= 0; ) {
                file.write(b);
            }
        }
        List<Constructor<?>> constructors = new ArrayList<>();
        for (int i = 0; i < LOADERS; i++) {
            constructors.add(new ClassLoader(null) {
                Class<?> define() {
                    return defineClass(null, file.toByteArray(), 0, file.size());
                }
            }.define().getConstructor());
        }
        return constructors;
    }
}
