import java.io.FileInputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Holds a known heap that does not change. With any argument it ends in an OutOfMemoryError. -Dmap=FILE maps that file many times. */
public class Still {
    static final int COUNT = 5000;
    static final Map<String, Item> ITEMS = new HashMap<>();
    static final List<byte[]> HOARD = new ArrayList<>();
    static final List<ByteBuffer> MAPPED = new ArrayList<>();
    static final byte[] ZEROS = new byte[3 << 20];

    static final class Item {
        final long id;
        final String name;

        Item(long id) {
            this.id = id;
            this.name = "item " + id;
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < COUNT; i++) {
            Item item = new Item(i);
            ITEMS.put(item.name, item);
        }
        if (System.getProperty("map") != null) {
            try (FileChannel file = new FileInputStream(System.getProperty("map")).getChannel()) {
                for (int i = 0; i < COUNT; i++) {
                    MAPPED.add(file.map(FileChannel.MapMode.READ_ONLY, 0, 1));
                }
            }
        }
        Fixture.say("count Still$Item", COUNT);
        if (args.length > 0) {
            while (true) {
                HOARD.add(new byte[100_000]);
            }
        }
        Fixture.serve();
    }
}
