// jdk: 7

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * Says where Unsafe finds the fields of the classes named as arguments, and keeps an instance of each for
 * jcmd to measure. A class that is a Callable stands for the objects that it returns. Tests append classes to this file.
 */
public class Layouts {
    static final List<Object> KEPT = new ArrayList<Object>();
    static Object unsafe;

    static class Größe大 { byte größe; long 長さ; char 𝒳; static int zähler; }

    public static class Twin { int a; }

    static class Isolated extends ClassLoader {
        Isolated() { super(null); }

        Class<?> twin() throws Exception {
            byte[] code = bytesOf("Layouts$Twin");
            return defineClass(null, code, 0, code.length);
        }
    }

    static class Other extends Isolated {}

    public static void main(String[] args) throws Exception {
        // The internal Unsafe also answers for records and hidden classes.
        Field theUnsafe = Class.forName(Fixture.release() < 9 ? "sun.misc.Unsafe" : "jdk.internal.misc.Unsafe").getDeclaredField("theUnsafe");
        theUnsafe.setAccessible(true);
        unsafe = theUnsafe.get(null);

        describe(new Größe大());
        for (String name : args) {
            Class<?> c = Class.forName(name);
            if (c.isArray()) {
                Object array = Array.newInstance(c.getComponentType(), 0);
                KEPT.add(array);
                Fixture.say("array " + name, askOfArray("BaseOffset", array) + " " + askOfArray("IndexScale", array));
            } else if (Callable.class.isAssignableFrom(c)) {
                for (Object sample : (Object[]) ((Callable<?>) Fixture.unsafe().allocateInstance(c)).call()) {
                    describe(sample);
                }
            } else {
                describe(Fixture.unsafe().allocateInstance(c));
            }
        }
        KEPT.add(new Object[] {new Twin(), new Isolated().twin(), new Isolated().twin(), new Other().twin()});
        Fixture.serve();
    }

    static void describe(Object sample) throws Exception {
        KEPT.add(sample);
        StringBuilder fields = new StringBuilder(), statics = new StringBuilder();
        for (Class<?> c = sample.getClass(); c != null; c = c.getSuperclass()) {
            for (Field f : c.getDeclaredFields()) {
                String field = " " + c.getName() + "," + f.getName() + "," + sourceName(f.getType()) + ",";
                if (!Modifier.isStatic(f.getModifiers())) {
                    fields.append(field).append(ask("objectFieldOffset", f));
                } else if (c == sample.getClass()) {
                    statics.append(field).append(ask("staticFieldOffset", f));
                } else {
                    continue;
                }
                Object size = ask("arrayIndexScale", Array.newInstance(f.getType().isPrimitive() ? f.getType() : Object.class, 0).getClass());
                (Modifier.isStatic(f.getModifiers()) ? statics : fields).append(",").append(size);
            }
        }
        Fixture.say("fields " + sample.getClass().getName(), fields);
        Fixture.say("statics " + sample.getClass().getName(), statics);
    }

    static String sourceName(Class<?> c) {
        return c.isArray() ? sourceName(c.getComponentType()) + "[]" : c.getName();
    }

    static Object ask(String method, Object argument) throws Exception {
        return unsafe.getClass().getMethod(method, argument.getClass()).invoke(unsafe, argument);
    }

    /** From JDK 28 on, two arrays of one class of objects can differ. */
    static Object askOfArray(String what, Object array) throws Exception {
        if (Fixture.release() < 28 || !(array instanceof Object[])) {
            return ask("array" + what, array.getClass());
        }
        return unsafe.getClass().getMethod("arrayInstance" + what, Object[].class).invoke(unsafe, array);
    }

    static byte[] bytesOf(String name) throws Exception {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        try (InputStream in = Layouts.class.getResourceAsStream(name + ".class")) {
            for (int b; (b = in.read()) >= 0; ) {
                code.write(b);
            }
        }
        return code.toByteArray();
    }
}
