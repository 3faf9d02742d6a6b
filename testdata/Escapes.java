// jdk: 11

import java.nio.charset.StandardCharsets;
import java.util.Map;

/** Has terminal escapes in the names of a class, a field and two loaders, and in values. */
public class Escapes {
    static final String EVIL = "\033]0\007\033c\r\n\u009b2J\u202e\177";

    public static class Victim_PLACEHOLDER_FOR_EVIL { public String field_PLACEHOLDER_FOR_EVIL; }

    static final class Loader extends ClassLoader {
        Loader(String name) { super(name, null); }

        Object instantiate(byte[] code) throws Exception {
            Object victim = defineClass(null, code, 0, code.length).getConstructor().newInstance();
            victim.getClass().getFields()[0].set(victim, EVIL);
            return victim;
        }
    }

    static Object[] all;

    public static void main(String[] args) throws Exception {
        // A replacement of the same length leaves the class file valid.
        String placeholder = "_PLACEHOLDER_FOR_EVIL";
        String evil = new String(EVIL.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
        byte[] code = Escapes.class.getResourceAsStream("Escapes$Victim" + placeholder + ".class").readAllBytes();
        code = new String(code, StandardCharsets.ISO_8859_1).replace(placeholder, evil + "_".repeat(placeholder.length() - evil.length()))
            .getBytes(StandardCharsets.ISO_8859_1);
        all = new Object[] {
            new Loader("one" + EVIL).instantiate(code), new Loader("two" + EVIL).instantiate(code),
            EVIL, EVIL.toCharArray(), '\033', new StringBuilder(EVIL), Map.of(EVIL, EVIL),
        };
        Fixture.serve();
    }
}
