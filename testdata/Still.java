import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Holds a known heap that does not change. With any argument it ends in an OutOfMemoryError. */
public class Still {
    static final int COUNT = 5000;
    static final Map<String, Item> ITEMS = new HashMap<>();
    static final List<byte[]> HOARD = new ArrayList<>();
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
        Fixture.say("count Still$Item", COUNT);
        if (args.length > 0) {
            while (true) {
                HOARD.add(new byte[100_000]);
            }
        }
        Fixture.serve();
    }
}
