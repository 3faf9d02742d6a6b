import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

/** Holds 1,000 entries whose fields follow from their ids. The command "dump FILE" writes a heap dump. */
public class Ledger {
    enum State { OPEN, CLOSED { } }

    static final class Entry {
        long id;
        String user;
        State state;
        BigDecimal amount;
        Date at;
        AtomicLong hits;
        AtomicReference<String> note = new AtomicReference<>("n\u00e9\u20ac");
        Object tag;
        boolean paid;
        char grade;
        Entry previous;
    }

    static final List<Entry> ALL = new ArrayList<>();
    static final Map<String, Object> BY_NAME = new HashMap<>();
    static final byte[] BODY = {'a', ' ', 'b', 'o', 'd', 'y'};

    static void fill() {
        for (int i = 0; i < 1000; i++) {
            Entry e = new Entry();
            e.id = i;
            e.user = "user-" + i % 3;
            e.state = State.values()[i % 2];
            e.amount = new BigDecimal(i + ".25");
            e.at = new Date(i * 1000L);
            e.hits = new AtomicLong(2 * i);
            e.tag = i;
            e.paid = i % 2 == 0;
            e.grade = (char) ('a' + i % 26);
            e.previous = i == 0 ? null : ALL.get(i - 1);
            ALL.add(e);
        }
        BY_NAME.put("first", new State[0]);
    }

    public static void main(String[] args) throws Exception {
        fill();
        Fixture.serve(words -> ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(words[1], true));
    }
}
