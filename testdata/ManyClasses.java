import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;

/** Loads as many classes as its argument says, named ManyClasses$C000001 and so on. */
public class ManyClasses extends ClassLoader {
    static final class C000000 { int a; long b; Object c; }

    static final ManyClasses loader = new ManyClasses();

    public static void main(String[] args) throws Exception {
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        try (InputStream in = ManyClasses.class.getResourceAsStream("ManyClasses$C000000.class")) {
            for (int b; (b = in.read()) >= 0; ) {
                file.write(b);
            }
        }
        // A name of the same length can be patched into the class file.
        String template = file.toString("ISO-8859-1");
        for (int i = 1; i <= Integer.parseInt(args[0]); i++) {
            byte[] bytes = template.replace("C000000", String.format("C%06d", i)).getBytes(StandardCharsets.ISO_8859_1);
            loader.defineClass(null, bytes, 0, bytes.length);
        }
        Fixture.serve();
    }
}
