import java.io.File;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.URI;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Paths;
import java.sql.Timestamp;
import java.time.*;
import java.util.*;
import java.util.concurrent.atomic.*;

/** Objects that read as values, each with what the JVM says of it. */
public class Legible {
    static final List<Object> CASES = new ArrayList<>();
    static final String NONE = "no value";

    static final class Sample {
        Instant created = Instant.ofEpochSecond(1772357400);
        BigDecimal price = new BigDecimal("19.90");
        StringBuilder log = new StringBuilder("say \"hi\"\033");
        byte[] body = utf8("GET /");
        byte[] key = {1, 2};
        Optional<List<String>> tags = Optional.of(Arrays.asList("a"));
        Optional<String> nothing = Optional.empty();
        AtomicReference<Object> circle = new AtomicReference<>();
    }

    static final Sample SAMPLE = new Sample();

    static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static void add(Object value, Object text) {
        Fixture.say("case " + CASES.size(), text);
        CASES.add(value);
    }

    static void addAll(Object... values) {
        for (Object value : values) add(value, value);
    }

    static void times(Random random) {
        addAll(Instant.MIN, Instant.MAX, Instant.EPOCH, Instant.ofEpochSecond(-1, 1000), Instant.parse("+10000-01-01T00:00:00.120Z"),
            Instant.parse("-0001-12-31T23:59:59Z"), Instant.parse("0000-01-01T00:00:00Z"), Instant.parse("-10000-01-01T00:00:00Z"),
            Duration.ZERO, Duration.ofNanos(-1), Duration.ofMillis(-1500), Duration.ofMillis(60_100), Duration.ofDays(-3), Duration.ofSeconds(100),
            Duration.ofSeconds(Long.MIN_VALUE), Duration.ofSeconds(Long.MAX_VALUE, 999_999_999),
            LocalDate.MIN, LocalDate.MAX, LocalDate.of(-1, 2, 3), LocalDate.of(0, 1, 1), LocalDate.of(10000, 1, 1),
            LocalTime.MIDNIGHT, LocalTime.MAX, LocalTime.of(1, 2, 0, 1_000_000), LocalDateTime.MIN, OffsetDateTime.MAX, ZoneId.of("Asia/Tokyo"),
            ZonedDateTime.of(2026, 3, 1, 9, 30, 0, 0, ZoneId.of("Europe/Paris")), ZonedDateTime.of(LocalDateTime.MAX, ZoneOffset.UTC));
        // JDK 8 writes this one as PT-1M0.5S.
        if (Fixture.release() > 8) addAll(Duration.ofMillis(-59_500));
        for (int i = 0; i < 40; i++) {
            Instant instant = Instant.ofEpochMilli(random.nextLong() >> random.nextInt(40));
            addAll(instant, LocalDateTime.ofInstant(instant, ZoneOffset.UTC), Duration.ofNanos(random.nextLong() >> random.nextInt(40)));
            add(Date.from(instant), instant);
        }
        for (long millis : new long[] {Long.MIN_VALUE, -1, 1772357400123L}) {
            Instant instant = Instant.ofEpochMilli(millis / 2 * 2);
            add(new java.sql.Date(millis / 2 * 2), instant);
            add(new java.sql.Time(millis / 2 * 2), instant);
        }
        for (Instant instant : new Instant[] {Instant.ofEpochSecond(-2, 999_999_999), Instant.ofEpochSecond(1772357400, 5000)}) {
            add(Timestamp.from(instant), instant);
        }
        Date stale = new Date(0), read = new Date(0);
        stale.setYear(100);
        read.setYear(100);
        add(stale, NONE);
        add(read, read.toInstant());
    }

    static void numbers(Random random) {
        addAll(BigInteger.ZERO, BigInteger.TEN.pow(900).negate(), BigDecimal.ZERO, new BigDecimal("0.00"), new BigDecimal("0E+3"), new BigDecimal("-1E-7"),
            new BigDecimal("0.000001"), BigDecimal.valueOf(Long.MIN_VALUE, 2), BigDecimal.valueOf(12, Integer.MAX_VALUE), BigDecimal.valueOf(12, Integer.MIN_VALUE));
        add(BigInteger.ONE.shiftLeft(1_000_000), NONE);
        for (int i = 0; i < 60; i++) {
            BigInteger n = new BigInteger(random.nextInt(130), random).multiply(BigInteger.valueOf(i % 2 * 2 - 1));
            addAll(n, new BigDecimal(n, random.nextInt(60) - 10));
        }
        DoubleAdder half = new DoubleAdder();
        half.add(0.5);
        addAll(new AtomicInteger(-1), new AtomicLong(Long.MIN_VALUE), new AtomicBoolean(true), new AtomicBoolean(), half, new AtomicReference<>());
        add(new AtomicLong(1) {}, NONE);
        add(OptionalInt.of(-4), -4);
        add(OptionalLong.of(1L << 60), 1L << 60);
        add(OptionalDouble.of(-2.5), -2.5);
        add(OptionalInt.empty(), "empty");
        add(Optional.empty(), "empty");
        add(new AtomicReference<>(Optional.of(Duration.ofHours(1))), "PT1H");
    }

    static LongAdder contended() throws InterruptedException {
        LongAdder adder = new LongAdder();
        Runnable count = () -> { for (int i = 0; i < 1_000_000; i++) adder.increment(); };
        Thread other = Fixture.daemon(count);
        count.run();
        other.join();
        return adder;
    }

    static void names() throws Exception {
        addAll(new UUID(1, -1), UUID.randomUUID(), new URI("mailto:a@example.com#x"), new URL("http://u@example.com:81/a?b=c#d"), new URL("file:/tmp/x"),
            new URL("jar:file:/a.jar!/b"), new File("/tmp/é"), Paths.get("/var/log"), InetAddress.getByAddress("db", new byte[] {(byte) 192, 0, 2, 1}));
        byte[] six = InetAddress.getByName("2001:db8::ff00:42").getAddress();
        addAll(InetAddress.getByAddress(six), Inet6Address.getByAddress("db", six, 0), Inet6Address.getByAddress(null, six, 7));
        addAll(Collections.list(NetworkInterface.getByName("lo").getInetAddresses()).toArray());
        // A resolved URI has no text until it is asked for that, so its twin is asked.
        for (String base : new String[] {"http://u@example.com:81/a/b", "http://[::1]/a/", "file:/a/b", "x://a_b/c"}) {
            add(new URI(base).resolve("../世?q#f"), new URI(base).resolve("../世?q#f"));
        }
    }

    static void texts() {
        StringBuilder shortened = new StringBuilder("世界 and more");
        shortened.setLength(2);
        addAll(new StringBuilder("café"), new StringBuffer("世😀"), shortened, new StringBuilder().append('x').deleteCharAt(0));
        add(utf8("naïve 世"), "naïve 世");
        add(new byte[] {(byte) 0xca, (byte) 0xfe}, NONE);
        ByteBuffer slice = ByteBuffer.wrap(utf8("0123456789"), 2, 6).slice();
        slice.get();
        add(slice, "34567");
        add(slice.asReadOnlyBuffer(), "34567");
        add(ByteBuffer.allocate(16), NONE);
    }

    public static void main(String[] args) throws Exception {
        times(new Random(1));
        numbers(new Random(2));
        addAll(contended());
        names();
        texts();
        SAMPLE.circle.set(SAMPLE.circle);
        Fixture.say("cases", CASES.size());
        Fixture.serve();
    }
}
