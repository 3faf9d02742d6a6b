import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.net.URLEncoder;
import java.util.Properties;

/** Tells what the management API knows of its JVM. */
public class Readouts {
    public static final class Twin {
        int first;
        long second;
    }

    /** Its fields hide those of ClassLoader. */
    static final class Definer extends ClassLoader {
        final int parent = 1;

        Definer(ClassLoader parent) throws Exception {
            super(parent);
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (InputStream in = Readouts.class.getResourceAsStream("Readouts$Twin.class")) {
                for (int b; (b = in.read()) >= 0; ) {
                    bytes.write(b);
                }
            }
            defineClass("Readouts$Twin", bytes.toByteArray(), 0, bytes.size());
        }
    }

    static final Twin twin = new Twin();
    static final long[] longs = new long[100];
    static Object ballast, inner, outer;

    public static void main(String[] args) throws Exception {
        outer = new Definer(null);
        inner = new Definer((ClassLoader) outer);
        ballast = new byte[12 << 20];

        Properties layered = new Properties(System.getProperties());
        System.setProperty("hidden", "default");
        layered.setProperty("hidden", "own");
        layered.setProperty("odd \u00e9", "line\nbreak \u001b[31m \u4e16 \ud83d\ude00");
        layered.put("no string", 7);
        System.setProperties(layered);

        Fixture.say("started", ManagementFactory.getRuntimeMXBean().getStartTime());
        Fixture.say("arguments", String.join(" ", ManagementFactory.getRuntimeMXBean().getInputArguments()));
        Fixture.say("offset", Fixture.unsafe().objectFieldOffset(Twin.class.getDeclaredField("second")));
        Fixture.say("static offset", Fixture.unsafe().staticFieldOffset(Readouts.class.getDeclaredField("longs")));
        Fixture.say("element 7", Fixture.unsafe().arrayBaseOffset(long[].class) + 7 * 8);
        System.gc();
        Fixture.serve(words -> {
            switch (words[0]) {
                case "word":
                    Fixture.say("word", Fixture.unsafe().getLong(Long.decode(words[1])));
                    break;
                case "properties":
                    for (String name : layered.stringPropertyNames()) {
                        Fixture.say(URLEncoder.encode(name, "UTF-8"), URLEncoder.encode(System.getProperty(name), "UTF-8"));
                    }
                    break;
                default:
                    Fixture.say("total", "0 " + Runtime.getRuntime().totalMemory() + " 0");
                    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
                        MemoryUsage u = pool.getUsage();
                        Fixture.say(pool.getType().name() + " " + pool.getName(), u.getUsed() + " " + u.getCommitted() + " " + u.getMax());
                    }
            }
        });
    }
}
