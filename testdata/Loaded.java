import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/** Many loaders that look alike, each with a class and a lambda of its own. */
public class Loaded {
    static final List<Object> KEPT = new ArrayList<>();

    public static class Plugin implements Supplier<Runnable> {
        static int number;

        public Runnable get() {
            return () -> number++;
        }
    }

    static class Definer extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass("Loaded$Plugin", code, 0, code.length);
        }
    }

    public static void main(String[] args) throws Exception {
        ByteArrayOutputStream code = new ByteArrayOutputStream();
        try (InputStream in = Loaded.class.getResourceAsStream("Loaded$Plugin.class")) {
            for (int b; (b = in.read()) >= 0; ) code.write(b);
        }
        for (int i = Integer.parseInt(args[0]); i > 0; i--) {
            KEPT.add(((Supplier<?>) new Definer().define(code.toByteArray()).getConstructor().newInstance()).get());
        }
        Fixture.serve(words -> System.gc());
    }
}
