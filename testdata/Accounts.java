import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Many objects of one class. The three that hold the most lie far apart. */
public class Accounts {
    static final class Owner {
        String name;
    }

    static final class Entry {
        int id;
    }

    static final class Account {
        int id;
        Owner owner;
        Instant opened;
        Map<String, Integer> tags = new HashMap<>();
        Entry[] entries;
    }

    static final Account[] ALL = new Account[6000];

    public static void main(String[] args) throws Exception {
        for (int id = 0; id < ALL.length; id++) {
            Account account = ALL[id] = new Account();
            account.id = id;
            account.opened = Instant.ofEpochSecond(id);
            account.tags.put("a,b", -id);
            if (id % 10 != 0) {
                account.owner = new Owner();
                account.owner.name = "owner-" + id;
            }
            account.entries = new Entry[id == 3000 ? 3000 : id == 5999 ? 2000 : id == 1 ? 1000 : 1 + id % 50];
            account.entries[0] = new Entry();
            account.entries[0].id = id;
            Fixture.say("account " + id, (account.owner == null ? "nobody" : account.owner.name) + " " + account.opened + " " + -id);
        }
        Fixture.say("accounts", ALL.length);
        Fixture.say("greatest", "3000 5999 1");
        Fixture.serve();
    }
}
