import java.util.ArrayList;
import java.util.List;

/** What the examples of package jsa read: 100 books on a shelf, and one that has been thrown away. Any command is answered. */
public class Library {
    static final class Book {
        final String title;
        final int pages;
        final double price;

        Book(int n) {
            title = "volume " + n;
            pages = n;
            price = n / 4.0;
        }
    }

    static final List<Book> shelf = new ArrayList<>();
    static final long[] years = {1605, 1851};
    static int visitors = 7;
    static volatile Book discarded;

    public static void main(String[] args) throws Exception {
        for (int n = 0; n < 100; n++) {
            shelf.add(new Book(n));
        }
        discarded = new Book(1000);
        discarded = null;
        Fixture.say("offset", Fixture.unsafe().objectFieldOffset(Book.class.getDeclaredField("pages")));
        Fixture.serve(words -> {});
    }
}
